// Package column stores one column of one segment, and reads, filters and
// aggregates it in its stored form. It is not public API.
//
// A column is a run of blocks of [vec.BatchRows] rows. Each block has its own
// encoding, statistics and checksum, and every encoding keeps random access.
// Nearly everything is stored as integers: doubles that are exact decimals are
// scaled, and text that repeats becomes codes into a sorted dictionary. A
// filter is translated into those integers, rather than the rows out of them.
//
// Rows are read as [Picks]: masks or lists of the rows of any blocks, which each
// encoding reads in the way that is quickest for so many.
//
// A column that will soon be merged into another is written with
// [Buffers.Brief], which leaves text of many values as it is. [Distinct] then
// codes the text of the columns being merged, once.
//
// A series key gets a list of each value's rows, for [Matcher.RowLists], and an
// identifier gets Bloom filters, for [Reader.Zones]. Packed text gets an index
// of trigrams, for [Reader.CompileSearch]. [Write] decides by the data. Only the
// text index, for [Reader.Words], is built on request.
//
// Much text is packed: each entry is a prefix of the one before and codes for
// the rest, and can be decoded alone. Long text that repeats passages is packed in
// blocks of a few entries instead. While [Reader.Cached] is held and memory allows,
// text that is much used is also kept unpacked, and read as raw text is.
//
// A [Patch] gives a few rows other values, and [Reader.Patched] reads the column with
// them, so that changing those rows does not mean writing it again.
//
// [Open] checks only the metadata. A block or a page of text is checked before
// its first use and then never again, so a [Reader] is worth keeping.
//
// A Reader and its Matchers are safe for concurrent use. A [Scratch] or a
// [Buffers] belongs to one goroutine. Text that a Reader hands out may point into
// its [Source] or its cached block, and is valid no longer than those are.
// Callers run under guard.Run, which reports both a fault in a mapping and damage
// that a [vec.Dictionary] finds.
package column
