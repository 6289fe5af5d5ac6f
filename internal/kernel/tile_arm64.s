//go:build !purego

#include "textflag.h"

// Written by hand, since avo has no arm64 back end.
// V0–V15 hold the sums, V16–V19 a row of B, V20–V23 a column of A, and V31 the sign.

#define ZERO(v0, v1, v2, v3) \
	VEOR v0.B16, v0.B16, v0.B16; \
	VEOR v1.B16, v1.B16, v1.B16; \
	VEOR v2.B16, v2.B16, v2.B16; \
	VEOR v3.B16, v3.B16, v3.B16

// START points R10–R13 at the rows of A and R14 at B, and counts the depth in R15.
#define START \
	MOVD R2, R10;      \
	ADD  R3, R10, R11; \
	ADD  R3, R11, R12; \
	ADD  R3, R12, R13; \
	MOVD R5, R14;      \
	MOVD R0, R15;      \
	MOVD R7, R9

#define COLUMN \
	VLD1R.P (R10)(R4), [V20.D2]; \
	VLD1R.P (R11)(R4), [V21.D2]; \
	VLD1R.P (R12)(R4), [V22.D2]; \
	VLD1R.P (R13)(R4), [V23.D2]

#define ROW4(a, s0, s1) \
	VFMLA a.D2, V16.D2, s0.D2; \
	VFMLA a.D2, V17.D2, s1.D2

#define ROW8(a, s0, s1, s2, s3) \
	ROW4(a, s0, s1);           \
	VFMLA a.D2, V18.D2, s2.D2; \
	VFMLA a.D2, V19.D2, s3.D2

// STORE4 adds four sums to the row of C at R9, and moves to the next row.
#define STORE4(s0, s1) \
	VLD1   (R9), [V16.D2, V17.D2]; \
	VFMLA  V31.D2, s0.D2, V16.D2;  \
	VFMLA  V31.D2, s1.D2, V17.D2;  \
	VST1.P [V16.D2, V17.D2], (R9)(R8)

#define STORE8(s0, s1, s2, s3) \
	VLD1   (R9), [V16.D2, V17.D2, V18.D2, V19.D2]; \
	VFMLA  V31.D2, s0.D2, V16.D2;                  \
	VFMLA  V31.D2, s1.D2, V17.D2;                  \
	VFMLA  V31.D2, s2.D2, V18.D2;                  \
	VFMLA  V31.D2, s3.D2, V19.D2;                  \
	VST1.P [V16.D2, V17.D2, V18.D2, V19.D2], (R9)(R8)

// func tileNEON(depth, width int, sign float64, a []float64, aRow, aStep int, b []float64, bStep int, c []float64, cRow int)
TEXT ·tileNEON(SB), NOSPLIT, $0-128
	MOVD depth+0(FP), R0
	MOVD width+8(FP), R1
	MOVD sign+16(FP), R9
	MOVD a_base+24(FP), R2
	MOVD aRow+48(FP), R3
	MOVD aStep+56(FP), R4
	MOVD b_base+64(FP), R5
	MOVD bStep+88(FP), R6
	MOVD c_base+96(FP), R7
	MOVD cRow+120(FP), R8
	CBZ  R0, done
	VDUP R9, V31.D2
	LSL  $3, R3
	LSL  $3, R4
	LSL  $3, R6
	LSL  $3, R8

block:
	ZERO(V0, V1, V2, V3)
	ZERO(V4, V5, V6, V7)
	START
	CMP $8, R1
	BLT narrow
	ZERO(V8, V9, V10, V11)
	ZERO(V12, V13, V14, V15)

step8:
	VLD1.P (R14)(R6), [V16.D2, V17.D2, V18.D2, V19.D2]
	COLUMN
	ROW8(V20, V0, V1, V2, V3)
	ROW8(V21, V4, V5, V6, V7)
	ROW8(V22, V8, V9, V10, V11)
	ROW8(V23, V12, V13, V14, V15)
	SUB    $1, R15
	CBNZ   R15, step8

	STORE8(V0, V1, V2, V3)
	STORE8(V4, V5, V6, V7)
	STORE8(V8, V9, V10, V11)
	STORE8(V12, V13, V14, V15)
	ADD $64, R5
	ADD $64, R7
	SUB $8, R1
	B   block

narrow:
	CBZ R1, done

step4:
	VLD1.P (R14)(R6), [V16.D2, V17.D2]
	COLUMN
	ROW4(V20, V0, V1)
	ROW4(V21, V2, V3)
	ROW4(V22, V4, V5)
	ROW4(V23, V6, V7)
	SUB    $1, R15
	CBNZ   R15, step4

	STORE4(V0, V1)
	STORE4(V2, V3)
	STORE4(V4, V5)
	STORE4(V6, V7)

done:
	RET
