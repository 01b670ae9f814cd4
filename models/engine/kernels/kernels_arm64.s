// The NEON kernels are written by hand, since avo generates only amd64.

#include "textflag.h"

#define ZERO(a, b, c, d) \
	VEOR a.B16, a.B16, a.B16; \
	VEOR b.B16, b.B16, b.B16; \
	VEOR c.B16, c.B16, c.B16; \
	VEOR d.B16, d.B16, d.B16

// ACCUMULATE adds factor times the block in V24 to V27.
#define ACCUMULATE(factor, a, b, c, d) \
	VFMLA V24.S4, factor.S4, a.S4; \
	VFMLA V25.S4, factor.S4, b.S4; \
	VFMLA V26.S4, factor.S4, c.S4; \
	VFMLA V27.S4, factor.S4, d.S4

// Go's assembler lacks these two. They take register numbers: d = n + m across pairs, and d = n > m.
#define FADDP(m, n, d) WORD $(0x6e20d400 | (m)<<16 | (n)<<5 | (d))
#define FCMGT(m, n, d) WORD $(0x6ea0e400 | (m)<<16 | (n)<<5 | (d))

// ROWSn applies a macro to each row of a tile: its pointer into a, a register for a's value, and its four sums.
#define ROWS1(DO) DO(R8, V28, V0, V1, V2, V3)
#define ROWS2(DO) ROWS1(DO); DO(R9, V29, V4, V5, V6, V7)
#define ROWS3(DO) ROWS2(DO); DO(R10, V30, V8, V9, V10, V11)
#define ROWS4(DO) ROWS3(DO); DO(R11, V31, V12, V13, V14, V15)
#define ROWS5(DO) ROWS4(DO); DO(R12, V28, V16, V17, V18, V19)
#define ROWS6(DO) ROWS5(DO); DO(R13, V29, V20, V21, V22, V23)

#define BEGIN(row, value, s0, s1, s2, s3) MOVD R2, row; ADD R3<<2, R2; ZERO(s0, s1, s2, s3)
#define LOAD(row, value, s0, s1, s2, s3) VLD1 (R14), [s0.S4, s1.S4, s2.S4, s3.S4]; ADD R15<<2, R14
#define STEP(row, value, s0, s1, s2, s3) VLD1R (row), [value.S4]; ADD R4<<2, row; ACCUMULATE(value, s0, s1, s2, s3)
#define STORE(row, value, s0, s1, s2, s3) VST1 [s0.S4, s1.S4, s2.S4, s3.S4], (R0); ADD R1<<2, R0

#define TILE(ROWS) \
	MOVD   c_base+0(FP), R0; \
	MOVD   cRow+24(FP), R1; \
	MOVD   a_base+32(FP), R2; \
	MOVD   aRow+56(FP), R3; \
	MOVD   aCol+64(FP), R4; \
	MOVD   b_base+72(FP), R5; \
	MOVD   bRow+96(FP), R19; \
	MOVD   depth+104(FP), R6; \
	MOVD   start_base+112(FP), R14; \
	MOVD   start_len+120(FP), R7; \
	MOVD   startRow+136(FP), R15; \
	ROWS(BEGIN); \
	CBZ    R7, step; \
	ROWS(LOAD); \
step: \
	VLD1   (R5), [V24.S4, V25.S4, V26.S4, V27.S4]; \
	ADD    R19<<2, R5; \
	ROWS(STEP); \
	SUB    $1, R6; \
	CBNZ   R6, step; \
	ROWS(STORE); \
	RET

TEXT ·tile1NEON(SB), NOSPLIT, $0-144
	TILE(ROWS1)

TEXT ·tile2NEON(SB), NOSPLIT, $0-144
	TILE(ROWS2)

TEXT ·tile3NEON(SB), NOSPLIT, $0-144
	TILE(ROWS3)

TEXT ·tile4NEON(SB), NOSPLIT, $0-144
	TILE(ROWS4)

TEXT ·tile5NEON(SB), NOSPLIT, $0-144
	TILE(ROWS5)

TEXT ·tile6NEON(SB), NOSPLIT, $0-144
	TILE(ROWS6)

// func dotNEON(x, y []float32) float32
TEXT ·dotNEON(SB), NOSPLIT, $0-52
	MOVD x_base+0(FP), R0
	MOVD x_len+8(FP), R2
	MOVD y_base+24(FP), R1
	ZERO(V0, V1, V2, V3)

block:
	CBZ    R2, total
	VLD1.P 64(R0), [V4.S4, V5.S4, V6.S4, V7.S4]
	VLD1.P 64(R1), [V8.S4, V9.S4, V10.S4, V11.S4]
	VFMLA  V4.S4, V8.S4, V0.S4
	VFMLA  V5.S4, V9.S4, V1.S4
	VFMLA  V6.S4, V10.S4, V2.S4
	VFMLA  V7.S4, V11.S4, V3.S4
	SUB    $16, R2
	B      block

total:
	FADDP(1, 0, 0)
	FADDP(3, 2, 2)
	FADDP(2, 0, 0)
	FADDP(0, 0, 0)
	FADDP(0, 0, 0)
	FMOVS F0, ret+48(FP)
	RET

// func axpyNEON(a float32, x, y []float32)
TEXT ·axpyNEON(SB), NOSPLIT, $0-56
	FMOVS a+0(FP), F4
	VDUP  V4.S[0], V4.S4
	MOVD  x_base+8(FP), R0
	MOVD  x_len+16(FP), R2
	MOVD  y_base+32(FP), R1

block:
	CMP    $16, R2
	BLT    single
	VLD1.P 64(R0), [V24.S4, V25.S4, V26.S4, V27.S4]
	VLD1   (R1), [V0.S4, V1.S4, V2.S4, V3.S4]
	ACCUMULATE(V4, V0, V1, V2, V3)
	VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], 64(R1)
	SUB    $16, R2
	B      block

single:
	CBZ     R2, done
	FMOVS.P 4(R0), F24
	FMOVS   (R1), F0
	FMADDS  F4, F0, F24, F0
	FMOVS.P F0, 4(R1)
	SUB     $1, R2
	B       single

done:
	RET

// KEEP moves a sum and the window's number, in V13, to best and where in the lanes where the sum is greater.
#define KEEP(sum, best, where, sumNumber, bestNumber) \
	FCMGT(bestNumber, sumNumber, 14); \
	VBIT V14.B16, sum.B16, best.B16; \
	VBIT V14.B16, V13.B16, where.B16

// func windowMaxNEON(best *float32, where *int32, table *float32, stride, filters int, rows []int32, width int)
TEXT ·windowMaxNEON(SB), NOSPLIT, $0-72
	MOVD table+16(FP), R0
	MOVD stride+24(FP), R1
	MOVD filters+32(FP), R2
	MOVD rows_base+40(FP), R3
	MOVD rows_len+48(FP), R4
	MOVD width+64(FP), R5
	SUB  R5, R4               // the last window
	MOVW $0x3f800000, R6      // 1
	VDUP R6, V12.S4
	MOVW $0xff61b1e6, R6      // -3e38
	VDUP R6, V0.S4
	VDUP R6, V1.S4
	VDUP R6, V2.S4
	VDUP R6, V3.S4
	ZERO(V4, V5, V6, V7)
	MOVD $0, R6

window:
	ZERO(V8, V9, V10, V11)
	MOVD R0, R7
	MOVD $0, R8

tap:
	MOVW (R3)(R8<<2), R9
	MUL  R1, R9
	ADD  R9<<2, R7, R9
	VLD1 (R9), [V24.S4, V25.S4, V26.S4, V27.S4]
	ACCUMULATE(V12, V8, V9, V10, V11)
	ADD  R2<<2, R7
	ADD  $1, R8
	CMP  R5, R8
	BLT  tap

	VDUP R6, V13.S4
	KEEP(V8, V0, V4, 8, 0)
	KEEP(V9, V1, V5, 9, 1)
	KEEP(V10, V2, V6, 10, 2)
	KEEP(V11, V3, V7, 11, 3)
	ADD  $4, R3
	ADD  $1, R6
	CMP  R4, R6
	BLE  window

	MOVD best+0(FP), R0
	MOVD where+8(FP), R1
	VST1 [V0.S4, V1.S4, V2.S4, V3.S4], (R0)
	VST1 [V4.S4, V5.S4, V6.S4, V7.S4], (R1)
	RET

// Go's assembler has no vector FADD or FMAX. Each sets register d from itself and register n.
#define FADD4S(n, d) WORD $(0x4e20d400 | (n)<<16 | (d)<<5 | (d))
#define FMAX4S(n, d) WORD $(0x4e20f400 | (n)<<16 | (d)<<5 | (d))

// ADDHALVES adds the low values of a vector of pairs to register low, and the high ones to register high.
#define ADDHALVES(pairs, low, high) \
	VSHL $16, pairs.S4, V28.S4      \
	VAND V29.B16, pairs.B16, V30.B16 \
	FADD4S(28, low)                 \
	FADD4S(30, high)

// func pairedWindowMaxNEON(low, high, table *float32, stride, words int, rows []int32, width int)
TEXT ·pairedWindowMaxNEON(SB), NOSPLIT, $0-72
	MOVD table+16(FP), R0
	MOVD stride+24(FP), R1
	MOVD words+32(FP), R2
	MOVD rows_base+40(FP), R3
	MOVD rows_len+48(FP), R4
	MOVD width+64(FP), R5
	SUB  R5, R4               // the windows after this one
	MOVW $0xffff0000, R6
	VDUP R6, V29.S4
	MOVW $0xff61b1e6, R6      // -3e38
	VDUP R6, V0.S4
	VDUP R6, V1.S4
	VDUP R6, V2.S4
	VDUP R6, V3.S4
	VDUP R6, V4.S4
	VDUP R6, V5.S4
	VDUP R6, V6.S4
	VDUP R6, V7.S4

window:
	ZERO(V8, V9, V10, V11)
	ZERO(V12, V13, V14, V15)
	MOVD R0, R7
	MOVD $0, R8

tap:
	MOVW (R3)(R8<<2), R9
	MUL  R1, R9
	ADD  R9<<2, R7, R9
	VLD1 (R9), [V24.S4, V25.S4, V26.S4, V27.S4]
	ADDHALVES(V24, 8, 12)
	ADDHALVES(V25, 9, 13)
	ADDHALVES(V26, 10, 14)
	ADDHALVES(V27, 11, 15)
	ADD  R2<<2, R7
	ADD  $1, R8
	CMP  R5, R8
	BLT  tap

	FMAX4S(8, 0)
	FMAX4S(9, 1)
	FMAX4S(10, 2)
	FMAX4S(11, 3)
	FMAX4S(12, 4)
	FMAX4S(13, 5)
	FMAX4S(14, 6)
	FMAX4S(15, 7)
	ADD  $4, R3
	SUBS $1, R4
	BGE  window

	MOVD low+0(FP), R0
	MOVD high+8(FP), R1
	VST1 [V0.S4, V1.S4, V2.S4, V3.S4], (R0)
	VST1 [V4.S4, V5.S4, V6.S4, V7.S4], (R1)
	RET
