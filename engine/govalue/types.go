// Package govalue converts between Go values and vectors: parameters, the
// destinations of Scan, structs in both directions, and the rows and columns
// that are appended. It is not public API.
//
// Reflection runs once for a pair of Go type and column, and yields a closure
// that reads or writes a value of that type through an [unsafe.Pointer]. Every
// such pointer is to a variable of exactly the type that the closure was made
// for, and is not kept past the call.
//
// Whatever leaves this package for a user is a copy on the Go heap. A [Batch],
// [Reader] or [Encoder] belongs to one goroutine; a [Mapping] may be shared.
package govalue

import (
	"database/sql"
	"database/sql/driver"
	"math/big"
	"net/netip"
	"reflect"
	"time"
)

var (
	timeType     = reflect.TypeFor[time.Time]()
	durationType = reflect.TypeFor[time.Duration]()
	addressType  = reflect.TypeFor[netip.Addr]()
	scannerType  = reflect.TypeFor[sql.Scanner]()
	valuerType   = reflect.TypeFor[driver.Valuer]()
)

type integer interface {
	int | int8 | int16 | int32 | int64 | uint | uint8 | uint16 | uint32 | uint64
}

func isTime(t reflect.Type) bool { return t.Kind() == reflect.Struct && t.ConvertibleTo(timeType) }

func isBytes(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}

// isIP reports whether t is net.IP, which is not worth importing all of net for.
func isIP(t reflect.Type) bool { return t.PkgPath() == "net" && t.Name() == "IP" }

func isUUID(t reflect.Type) bool {
	return t.Kind() == reflect.Array && t.Len() == 16 && t.Elem().Kind() == reflect.Uint8
}

func isBig(t reflect.Type) bool {
	return t == reflect.TypeFor[big.Int]() || t == reflect.TypeFor[big.Rat]() || t == reflect.TypeFor[big.Float]()
}

func isAny(t reflect.Type) bool { return t.Kind() == reflect.Interface && t.NumMethod() == 0 }

// isOptional reports whether t is a pointer that stands for a value or NULL.
// One level is enough for that, and rules out types that point to themselves.
func isOptional(t reflect.Type) bool {
	return t.Kind() == reflect.Pointer && t.Elem().Kind() != reflect.Pointer
}

// isSQLNull reports whether t is [sql.Null], [sql.NullString] or one of their
// kin: a value, then a flag. Reaching those directly saves the allocation that
// their Scan and Value methods cost.
func isSQLNull(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.PkgPath() == "database/sql" &&
		t.NumField() == 2 && t.Field(1).Name == "Valid"
}

func isScanner(t reflect.Type) bool { return reflect.PointerTo(t).Implements(scannerType) }

func isValuer(t reflect.Type) bool { return reflect.PointerTo(t).Implements(valuerType) }

// isRecord reports whether t is a struct that stands for a row, not a value.
func isRecord(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && !isTime(t) && t != addressType && !isBig(t) && !isScanner(t) && !isValuer(t)
}
