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
	if !ok && c.err == nil {
		c.err = fault.New(fault.ErrEncoding, "the %s is impossible; the data are damaged", what)
	}
	return c.OK()
}

// holds reports whether that many words are left to read. It guards every allocation.
func (c *Codec) holds(words float64) bool {
	return c.Require(!c.Reading || 8*words <= float64(len(c.buffer)), "length")
}

// next returns the bytes of n words, or nil if there is nothing to do.
func (c *Codec) next(n int) (bytes []byte) {
	switch {
	case !c.holds(float64(n)):
	case c.Reading:
		bytes, c.buffer = c.buffer[:8*n], c.buffer[8*n:]
	case c.buffer == nil:
		c.size += 8 * n
	default:
		c.buffer = c.buffer[:len(c.buffer)+8*n]
		bytes = c.buffer[len(c.buffer)-8*n:]
	}
	return bytes
}

// Word codes any unsigned integer.
func (c *Codec) Word(v *uint64) {
	switch bytes := c.next(1); {
	case bytes == nil:
	case c.Reading:
		*v = order.Uint64(bytes)
	default:
		order.PutUint64(bytes, *v)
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
	n := 0
	if *v {
		n = 1
	}
	if Int(c, &n, 1); c.Reading {
		*v = n == 1
	}
	return *v
}

// Indices codes a list of distinct indices below n.
func (c *Codec) Indices(v *[]int, n int) {
	count := len(*v)
	if Int(c, &count, n); count == 0 || !c.holds(float64(count)) {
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
	const exponent = 0x7ff << 52
	bytes, finite := c.next(len(v)), true
	switch {
	case bytes == nil:
	case c.Reading:
		for i := range v {
			bits := order.Uint64(bytes[8*i:])
			v[i], finite = math.Float64frombits(bits), finite && bits&exponent != exponent
		}
	default:
		for i, x := range v {
			bits := math.Float64bits(x)
			order.PutUint64(bytes[8*i:], bits)
			finite = finite && bits&exponent != exponent
		}
	}
	c.Require(finite, "value of a number")
}

// Float codes finite numbers.
func (c *Codec) Float(numbers ...*float64) {
	for _, v := range numbers {
		one := [1]float64{*v}
		if c.values(one[:]); c.Reading {
			*v = one[0]
		}
	}
}

// Size codes finite numbers that are not negative.
func (c *Codec) Size(numbers ...*float64) {
	for _, v := range numbers {
		c.Float(v)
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
	c.Require(fault.AllNonNegative("", *v) == nil, "sign of a size")
}

// Vector codes n numbers: the high parts, and then in double-double the low parts.
func (c *Codec) Vector(v *linalg.Vector, a linalg.Arithmetic, n int) {
	if !c.holds(float64(n)) {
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
	c.rows(m, a, rows, cols, float64(rows)*float64(cols), m.Row)
}

// Upper codes each row of a square matrix as a Vector, from the diagonal on.
func (c *Codec) Upper(m *linalg.Matrix, a linalg.Arithmetic, side int) {
	c.rows(m, a, side, side, float64(side)*float64(side+1)/2, m.Upper)
}

func (c *Codec) rows(m *linalg.Matrix, a linalg.Arithmetic, rows, cols int, words float64, row func(int) linalg.Vector) {
	if !c.holds(words) {
		return
	}
	if c.Reading {
		*m = a.Matrix(rows, cols)
	}
	for i := range rows {
		c.parts(row(i), a)
	}
}

// Words codes n unsigned integers.
func (c *Codec) Words(v *[]uint64, n int) {
	if !c.holds(float64(n)) {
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
	if words := (count*size + 7) / 8; c.holds(float64(words)) {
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
