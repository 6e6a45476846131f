package pgwire

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/tsdb/tsdb/engine"
	"github.com/tsdb/tsdb/fn"
	"github.com/tsdb/tsdb/internal/calendar"
	"github.com/tsdb/tsdb/internal/guard"
	"github.com/tsdb/tsdb/internal/memory"
	"github.com/tsdb/tsdb/server/internal/access"
	"github.com/tsdb/tsdb/server/internal/pgwire/pgvalue"
	"github.com/tsdb/tsdb/sql/ast"
	"github.com/tsdb/tsdb/table"
)

// The SQLSTATE codes of what this package finds wrong itself.
const (
	connectionFailure    = "08006"
	protocolViolation    = "08P01"
	notSupported         = "0A000"
	dataException        = "22000"
	invalidValue         = "22023"
	badCopyFormat        = "22P04"
	activeTransaction    = "25001"
	readOnlyTransaction  = "25006"
	noTransaction        = "25P01"
	failedTransaction    = "25P02"
	unknownStatement     = "26000"
	invalidAuthorization = "28000"
	invalidPassword      = "28P01"
	unknownCursor        = "34000"
	unknownSavepoint     = "3B001"
	badStatement         = "42000"
	syntaxError          = "42601"
	duplicateCursor      = "42P03"
	duplicateStatement   = "42P05"
	tooManyConnections   = "53300"
	limitExceeded        = "54000"
	wrongState           = "55000"
	fixedSetting         = "55P02"
	queryCanceled        = "57014"
	adminShutdown        = "57P01"
	idleTimeout          = "57P05"
	internalError        = "XX000"
)

var (
	errCanceled = failf(queryCanceled, "canceling statement due to user request")
	errTimeout  = failf(queryCanceled, "canceling statement due to statement timeout")
	errShutdown = failf(adminShutdown, "the server is shutting down")
	errGone     = failf(connectionFailure, "the client has gone")
	errAborted  = failf(failedTransaction, "current transaction is aborted, commands ignored until end of transaction block")
	// JDBC and pgx know this error by its code and routine, and prepare the statement again.
	errChanged = &failure{code: notSupported, routine: "RevalidateCachedQuery", error: errors.New("cached plan must not change result type")}
)

// failure is an error with its SQLSTATE.
type failure struct {
	error
	code, routine string
}

func (f *failure) Unwrap() error { return f.error }

func failf(code, format string, args ...any) error {
	return &failure{error: fmt.Errorf(format, args...), code: code}
}

// codesByCause classify the errors that have a sentinel, the first that fits.
var codesByCause = []struct {
	cause error
	code  string
}{
	{table.ErrCommitUnknown, "40003"},
	{table.ErrConflict, "40001"},
	{table.ErrReadOnly, readOnlyTransaction},
	{table.ErrClosed, adminShutdown},
	{table.ErrCorrupt, "XX001"},
	{table.ErrNotFound, "42P01"},
	{table.ErrExists, "42P07"},
	{engine.ErrDenied, "42501"},
	{access.ErrThrottled, tooManyConnections},
	{memory.ErrLimit, "53200"},
	{context.Canceled, queryCanceled},
	{ast.ErrUnsupported, notSupported},
	{fn.ErrDimensions, notSupported},
	{calendar.ErrRange, "22008"},
	{pgvalue.ErrMalformed, "22P03"},
	{guard.ErrFault, "58030"},
	{table.ErrUnavailable, "58030"},
	{syscall.ENOSPC, "53100"},
	{fs.ErrNotExist, "58P01"},
}

// codesByWords classify the errors that only their words tell apart.
var codesByWords = []struct{ words, code string }{
	{"internal error:", internalError},
	{"unknown column", "42703"},
	{"is ambiguous", "42702"},
	{"unknown function", "42883"},
	{"unknown table function", "42883"},
	{"cannot compute", "42883"},
	{"cannot use", "42883"},
	{"cannot cast", "42846"},
	{"cannot store", "42804"},
	{"no argument was given", "42P02"},
	{"unrecognized configuration parameter", "42704"},
	{"is not a valid time", "22007"},
	{"is not a valid date", "22007"},
	{"is not a valid", "22P02"},
	{"out of range", "22003"},
	{"overflow", "22003"},
	{"cannot be NULL", "23502"},
	{"NULL is not allowed", "23502"},
	{"drop the view first", "2BP01"},
	{"more than one row", "21000"},
}

// codeOf returns the SQLSTATE of an error whose message, without its place, is given.
func codeOf(err error, message string) string {
	if f, ok := errors.AsType[*failure](err); ok {
		return f.code
	}
	for _, known := range codesByCause {
		if errors.Is(err, known.cause) {
			return forColumns(known.code, message)
		}
	}
	for _, known := range codesByWords {
		if strings.Contains(message, known.words) {
			return known.code
		}
	}
	if _, placed := errors.AsType[*ast.Error](err); placed {
		return badStatement
	}
	return dataException
}

// forColumns tells a column that is missing or taken from a table that is.
func forColumns(code, message string) string {
	if other := map[string]string{"42P01": "42703", "42P07": "42701"}[code]; other != "" && strings.HasPrefix(message, "column ") {
		return other
	}
	return code
}

// asSyntaxError marks an error from parsing.
func asSyntaxError(err error) error {
	if _, placed := errors.AsType[*ast.Error](err); !placed || errors.Is(err, ast.ErrUnsupported) {
		return err
	}
	return &failure{error: err, code: syntaxError}
}

// explain returns the message that tells the client of an error.
func (c *conn) explain(err error, severity string) *pgproto3.ErrorResponse {
	r := &pgproto3.ErrorResponse{Severity: severity, SeverityUnlocalized: severity, Message: err.Error()}
	if placed, ok := errors.AsType[*ast.Error](err); ok {
		r.Message, r.Position = placed.Message, int32(placed.Offset()+1)
	}
	if f, ok := errors.AsType[*failure](err); ok {
		r.Routine = f.routine
	}
	r.Message = wireText(c.server.Disclose(r.Message))
	r.Code = codeOf(err, r.Message)
	return r
}

func (c *conn) warn(code, message string) {
	c.send(&pgproto3.NoticeResponse{Severity: "WARNING", SeverityUnlocalized: "WARNING", Code: code, Message: wireText(message)})
}

// wireText makes text fit for a field that a zero byte ends.
func wireText(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "\x00", "\ufffd")
}
