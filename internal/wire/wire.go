// Package wire frames and checks the binary encodings, which docs/encoding.md describes.
//
// A layout is one function over a Codec, which either writes the values that it is shown or fills
// them in. The two directions therefore cannot disagree.
package wire

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"
	"sync"

	"github.com/blr/blr/internal/dd"
	"github.com/blr/blr/internal/fault"
	"github.com/blr/blr/internal/linalg"
)

const (
	headerSize  = 8
	trailerSize = 4
)

var (
	order    = binary.LittleEndian
	readers  = sync.Pool{New: func() any { return new(Codec) }}
	checksum = crc32.MakeTable(crc32.Castagnoli)
)

// Codec writes or reads values in order. After a failure it reads nothing more.
type Codec struct {
	Reading bool
	buffer  []byte // nil on the first of the two passes that write, which only counts
	at      int    // the bytes so far
	err     error
}

// Encode runs the last of the layouts over a new frame with the four-byte tag. There is one layout
// for each version of the format, from 1 on.
func Encode(tag string, layouts ...func(*Codec)) ([]byte, error) {
	c, version := new(Codec), uint32(len(layouts))
	layout := layouts[version-1]
	layout(c)
	if c.err != nil {
		return nil, c.err
	}
	end := headerSize + c.at
	frame := make([]byte, end+trailerSize)
	order.PutUint32(frame[copy(frame, tag):], version)
	c.buffer, c.at = frame[headerSize:end], 0
	layout(c)
	order.PutUint32(frame[end:], crc32.Checksum(frame[:end], checksum))
	return frame, c.err
}

// Decode checks the frame, and runs the layout of its version over its contents.
func Decode(tag string, data []byte, layouts ...func(*Codec)) error {
	end := len(data) - trailerSize
	switch {
	case end < headerSize:
		return fault.New(fault.ErrEncoding, "%d bytes are too few; the data are truncated", len(data))
	case string(data[:4]) != tag:
		return fault.New(fault.ErrEncoding, "the data start with %q, not %q, so they hold something else", data[:4], tag)
	case order.Uint32(data[4:])-1 >= uint32(len(layouts)):
		return fault.New(fault.ErrEncoding, "the data have format version %d, and this library reads up to version %d; upgrade it", order.Uint32(data[4:]), len(layouts))
	case order.Uint32(data[end:]) != crc32.Checksum(data[:end], checksum):
		return fault.New(fault.ErrEncoding, "the checksum is wrong; the data are truncated or damaged")
	}
	c := readers.Get().(*Codec)
	defer func() {
		*c = Codec{}
		readers.Put(c)
	}()
	c.Reading, c.buffer = true, data[headerSize:end]
	layouts[order.Uint32(data[4:])-1](c)
	c.Require(c.at == len(c.buffer), "length")
	return c.err
}

// OK reports whether all is well so far.
func (c *Codec) OK() bool { return c.err == nil }

// Require fails unless ok, and returns OK.
func (c *Codec) Require(ok bool, what string) bool {
	if !ok {
		c.fail(what)
	}
	return c.err == nil
}

func (c *Codec) fail(what string) {
	if c.err == nil {
		c.err = fault.New(fault.ErrEncoding, "the %s is impossible; the data are damaged", what)
	}
}

// holds reports whether that many words are left. It guards every allocation.
func (c *Codec) holds(words int64) bool {
	return c.Require(c.sizing() || words <= int64(len(c.buffer)-c.at)/8, "length")
}

func (c *Codec) sizing() bool { return c.buffer == nil }

// next returns the bytes of n words, or nil if there is nothing to do.
func (c *Codec) next(n int) []byte {
	if !c.holds(int64(n)) {
		return nil
	}
	if c.at += 8 * n; c.sizing() {
		return nil
	}
	return c.buffer[c.at-8*n : c.at]
}

// Word codes any unsigned integer.
func (c *Codec) Word(v *uint64) {
	switch at := c.at; {
	case c.sizing():
	case at+8 > len(c.buffer) || c.err != nil:
		c.fail("length")
		return
	case c.Reading:
		*v = order.Uint64(c.buffer[at:])
	default:
		order.PutUint64(c.buffer[at:], *v)
	}
	c.at += 8
}

// Int codes an integer in [0, most].
func Int[T ~int | ~uint8](c *Codec, v *T, most T) {
	word := uint64(*v)
	if c.Word(&word); c.Require(word <= uint64(most), "count or kind") && c.Reading {
		*v = T(word)
	}
}

// Bool codes a flag, and returns it.
func (c *Codec) Bool(v *bool) bool {
	var word uint64
	if !c.Reading && *v {
		word = 1
	}
	if c.Word(&word); c.Reading {
		*v = c.Require(word <= 1, "flag") && word == 1
	}
	return *v
}

// Indices codes a list of distinct indices below n.
func (c *Codec) Indices(v *[]int, n int) {
	count := len(*v)
	if Int(c, &count, n); count == 0 || !c.holds(int64(count)) {
		return
	}
	if c.Reading {
		*v = make([]int, count)
	}
	seen := make(map[int]bool, count)
	for i := range *v {
		Int(c, &(*v)[i], n-1)
		c.Require(!seen[(*v)[i]], "list of indices")
		seen[(*v)[i]] = true
	}
}

// values codes finite numbers in place.
func (c *Codec) values(v []float64, bytes []byte) { c.finite(c.move(v, bytes)) }

// move returns the carries of the numbers that it codes.
func (c *Codec) move(v []float64, bytes []byte) uint64 {
	if c.Reading {
		return load(v, bytes)
	}
	return store(bytes, v)
}

func (c *Codec) finite(carries uint64) { c.Require(carries>>63 == 0, "value of a number") }

// Float codes finite numbers.
func (c *Codec) Float(numbers ...*float64) {
	for _, v := range numbers {
		c.float(v)
	}
}

func (c *Codec) float(v *float64) {
	bits := math.Float64bits(*v)
	if c.Word(&bits); c.Reading {
		*v = math.Float64frombits(bits)
	}
	c.finite(carry(bits))
}

// Size codes finite numbers that are not negative.
func (c *Codec) Size(numbers ...*float64) {
	for _, v := range numbers {
		c.float(v)
		c.Require(*v >= 0, "sign of a size")
	}
}

// Pair codes a double-double number.
func (c *Codec) Pair(v *dd.Float) {
	c.float(&v.Hi)
	c.float(&v.Lo)
}

// Floats codes n numbers.
func (c *Codec) Floats(v *[]float64, n int) {
	if bytes := c.next(n); bytes != nil {
		if c.Reading {
			*v = make([]float64, n)
		}
		c.values(*v, bytes)
	}
}

// Sizes codes n numbers that are not negative.
func (c *Codec) Sizes(v *[]float64, n int) {
	c.Floats(v, n)
	c.Require(c.sizing() || !slices.ContainsFunc(*v, func(x float64) bool { return x < 0 }), "sign of a size")
}

// TwoSizes is Sizes for each in turn, in one allocation.
func (c *Codec) TwoSizes(first, second *[]float64, n int) {
	if !c.Reading {
		c.Sizes(first, n)
		c.Sizes(second, n)
	} else if c.Sizes(first, 2*n); c.OK() {
		*first, *second = (*first)[:n:n], (*first)[n:]
	}
}

// Vector codes n numbers: the high parts, and then in double-double the low parts.
func (c *Codec) Vector(v *linalg.Vector, a linalg.Arithmetic, n int) {
	bytes := c.numbers(a, int64(n))
	if bytes == nil {
		return
	}
	if c.Reading {
		*v = a.Vector(n)
	}
	if c.values(v.Hi, bytes); a.Precise() {
		c.values(v.Lo(), bytes[8*n:])
	}
}

// numbers is next, for n numbers in the arithmetic a.
func (c *Codec) numbers(a linalg.Arithmetic, n int64) []byte {
	if a.Precise() {
		n *= 2
	}
	if !c.holds(n) {
		return nil
	}
	return c.next(int(n))
}

// Matrix codes each row as a Vector.
func (c *Codec) Matrix(m *linalg.Matrix, a linalg.Arithmetic, rows, cols int) {
	c.rows(m, a, rows, cols, int64(rows)*int64(cols), 0)
}

// Upper codes each row of a square matrix as a Vector, from the diagonal on.
func (c *Codec) Upper(m *linalg.Matrix, a linalg.Arithmetic, side int) {
	c.rows(m, a, side, side, int64(side)*int64(side+1)/2, 1)
}

// rows starts each row indent further in than the last.
func (c *Codec) rows(m *linalg.Matrix, a linalg.Arithmetic, rows, cols int, count int64, indent int) {
	bytes := c.numbers(a, count)
	if bytes == nil {
		return
	}
	if c.Reading {
		*m = a.Matrix(rows, cols)
	}
	var carries uint64
	for i := range rows {
		row := m.Row(i).Slice(i*indent, cols)
		if carries, bytes = carries|c.move(row.Hi, bytes), bytes[8*row.Len():]; a.Precise() {
			carries, bytes = carries|c.move(row.Lo(), bytes), bytes[8*row.Len():]
		}
	}
	c.finite(carries)
}

// Words codes n unsigned integers.
func (c *Codec) Words(v *[]uint64, n int) {
	if !c.holds(int64(n)) {
		return
	}
	if c.Reading {
		*v = make([]uint64, n)
	}
	for i := range *v {
		c.Word(&(*v)[i])
	}
}

// packed codes a count, and returns it with the bytes of that many items, which are padded to a word.
func (c *Codec) packed(count, size int) (int, []byte) {
	Int(c, &count, fault.MaxElements)
	if words := (count*size + 7) / 8; c.holds(int64(words)) {
		return count, c.next(words)
	}
	return 0, nil
}

// Int32s codes a list of integers that are not negative, two to a word.
func (c *Codec) Int32s(v *[]int32) {
	count, bytes := c.packed(len(*v), 4)
	if c.Reading {
		*v = make([]int32, count)
	}
	for i := 0; i < count && bytes != nil; i++ {
		if !c.Reading {
			order.PutUint32(bytes[4*i:], uint32((*v)[i]))
		} else if (*v)[i] = int32(order.Uint32(bytes[4*i:])); (*v)[i] < 0 {
			c.Require(false, "sign of an index")
		}
	}
}

// Text codes a string.
func (c *Codec) Text(v *string) {
	if count, bytes := c.packed(len(*v), 1); c.Reading {
		*v = string(bytes[:count])
	} else {
		copy(bytes, *v)
	}
}
