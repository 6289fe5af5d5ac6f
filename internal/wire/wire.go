// Package wire frames and checks the binary encodings, which docs/encoding.md describes.
//
// A layout is one function over a Codec, which either writes the values that it is shown or fills
// them in. The two directions therefore cannot disagree.
package wire

import (
	"encoding/binary"
	"hash/crc32"
	"math"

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
	checksum = crc32.MakeTable(crc32.Castagnoli)
)

// Codec writes or reads values in order. After a failure it reads nothing more.
type Codec struct {
	Reading bool
	buffer  []byte
	size    int // counts the bytes on the first of the two passes that write
	err     error
}

// Encode runs the last of the layouts over a new frame with the four-byte tag. There is one layout
// for each version of the format, from 1 on.
func Encode(tag string, layouts ...func(*Codec)) ([]byte, error) {
	c, version := new(Codec), uint32(len(layouts))
	layout := layouts[version-1]
	layout(c)
	c.buffer = order.AppendUint32(append(make([]byte, 0, headerSize+c.size+trailerSize), tag...), version)
	layout(c)
	return order.AppendUint32(c.buffer, crc32.Checksum(c.buffer, checksum)), c.err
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
	c := &Codec{Reading: true, buffer: data[headerSize:end]}
	layouts[order.Uint32(data[4:])-1](c)
	c.Require(len(c.buffer) == 0, "length")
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

// holds reports whether that many words are left to read. It guards every allocation.
func (c *Codec) holds(words int64) bool {
	return c.Require(!c.Reading || words <= int64(len(c.buffer)/8), "length")
}

// sizing reports whether this is the pass that only counts the bytes to write.
func (c *Codec) sizing() bool { return c.buffer == nil }

// next returns the bytes of n words, or nil if there is nothing to do.
func (c *Codec) next(n int) (bytes []byte) {
	switch {
	case c.sizing():
		c.size += 8 * n
	case !c.holds(int64(n)):
	case c.Reading:
		bytes, c.buffer = c.buffer[:8*n], c.buffer[8*n:]
	default:
		c.buffer = c.buffer[:len(c.buffer)+8*n]
		bytes = c.buffer[len(c.buffer)-8*n:]
	}
	return bytes
}

// Word codes any unsigned integer.
func (c *Codec) Word(v *uint64) {
	switch {
	case c.sizing():
		c.size += 8
	case !c.Reading:
		c.buffer = order.AppendUint64(c.buffer, *v)
	case c.holds(1):
		*v, c.buffer = order.Uint64(c.buffer), c.buffer[8:]
	}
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
	if *v {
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
func (c *Codec) values(v []float64) {
	bytes := c.next(len(v))
	if bytes == nil {
		return
	}
	const exponent, one = 0x7ff << 52, 1 << 52
	var carries uint64 // adding one to the exponent carries into the sign only if it is all ones
	if c.Reading {
		for i := 0; i < len(v) && len(bytes) >= 8; i, bytes = i+1, bytes[8:] {
			bits := order.Uint64(bytes)
			v[i], carries = math.Float64frombits(bits), carries|(bits&exponent+one)
		}
	} else {
		for i := 0; i < len(v) && len(bytes) >= 8; i, bytes = i+1, bytes[8:] {
			bits := math.Float64bits(v[i])
			order.PutUint64(bytes, bits)
			carries |= bits&exponent + one
		}
	}
	c.Require(carries>>63 == 0, "value of a number")
}

// Float codes finite numbers.
func (c *Codec) Float(numbers ...*float64) {
	for _, v := range numbers {
		bits := math.Float64bits(*v)
		if c.Word(&bits); c.Reading {
			*v = math.Float64frombits(bits)
		}
		c.Require(fault.Finite(*v), "value of a number")
	}
}

// Size codes finite numbers that are not negative.
func (c *Codec) Size(numbers ...*float64) {
	c.Float(numbers...)
	for _, v := range numbers {
		c.Require(*v >= 0, "sign of a size")
	}
}

// Pair codes a double-double number.
func (c *Codec) Pair(v *dd.Float) { c.Float(&v.Hi, &v.Lo) }

// Floats codes n numbers.
func (c *Codec) Floats(v *[]float64, n int) {
	vector := linalg.Of(*v)
	if c.Vector(&vector, linalg.Float64, n); c.Reading {
		*v = vector.Hi
	}
}

// Sizes codes n numbers that are not negative.
func (c *Codec) Sizes(v *[]float64, n int) {
	c.Floats(v, n)
	c.Require(c.sizing() || fault.AllNonNegative("", *v) == nil, "sign of a size")
}

// Vector codes n numbers: the high parts, and then in double-double the low parts.
func (c *Codec) Vector(v *linalg.Vector, a linalg.Arithmetic, n int) {
	if !c.holds(int64(n)) {
		return
	}
	if c.Reading {
		*v = a.Vector(n)
	}
	c.parts(*v, a)
}

func (c *Codec) parts(v linalg.Vector, a linalg.Arithmetic) {
	if c.values(v.Hi); a.Precise() {
		c.values(v.Lo())
	}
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
func (c *Codec) rows(m *linalg.Matrix, a linalg.Arithmetic, rows, cols int, words int64, indent int) {
	if a.Precise() {
		words *= 2
	}
	switch {
	case c.sizing():
		c.size += 8 * int(words)
		return
	case !c.holds(words):
		return
	case c.Reading:
		*m = a.Matrix(rows, cols)
	}
	for i := range rows {
		c.parts(m.Row(i).Slice(i*indent, cols), a)
	}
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
