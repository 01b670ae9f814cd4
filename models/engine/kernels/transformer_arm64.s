#include "textflag.h"

// Go's assembler lacks these. They take register numbers, and set d from n and m.
#define VECTOR(code, m, n, d) WORD $((code) | (m)<<16 | (n)<<5 | (d))
#define FADD4(m, n, d) VECTOR(0x4e20d400, m, n, d)
#define FSUB4(m, n, d) VECTOR(0x4ea0d400, m, n, d)
#define FMUL4(m, n, d) VECTOR(0x6e20dc00, m, n, d)
#define FDIV4(m, n, d) VECTOR(0x6e20fc00, m, n, d)
#define FMAX4(m, n, d) VECTOR(0x4e20f400, m, n, d)
#define FMIN4(m, n, d) VECTOR(0x4ea0f400, m, n, d)
#define FADDP(m, n, d) VECTOR(0x6e20d400, m, n, d)

#define CONSTANT(value, v) FMOVS $(value), F31; VDUP V31.S[0], v.S4

// HORNER sets next to coefficient + sum*x.
#define HORNER(coefficient, x, sum, next) VMOV coefficient.B16, next.B16; VFMLA x.S4, sum.S4, next.S4

// func sumNEON(x []float32) float32
TEXT ·sumNEON(SB), NOSPLIT, $0-28
	MOVD x_base+0(FP), R0
	MOVD x_len+8(FP), R1
	VEOR V0.B16, V0.B16, V0.B16

block:
	VLD1.P 64(R0), [V4.S4, V5.S4, V6.S4, V7.S4]
	FADD4(5, 4, 4)
	FADD4(7, 6, 6)
	FADD4(6, 4, 4)
	FADD4(4, 0, 0)
	SUBS   $16, R1
	BGT    block

	FADDP(0, 0, 0)
	FADDP(0, 0, 0)
	FMOVS F0, ret+24(FP)
	RET

// func affineNEON(dst, x []float32, a, b float32)
TEXT ·affineNEON(SB), NOSPLIT, $0-56
	MOVD  dst_base+0(FP), R0
	MOVD  dst_len+8(FP), R1
	MOVD  x_base+24(FP), R2
	FMOVS a+48(FP), F4
	FMOVS b+52(FP), F5
	VDUP  V4.S[0], V4.S4
	VDUP  V5.S[0], V5.S4

vector:
	VLD1.P 16(R2), [V0.S4]
	HORNER(V5, V4, V0, V1)
	VST1.P [V1.S4], 16(R0)
	SUBS   $4, R1
	BGT    vector
	RET

// func gateNEON(dst, x, factor []float32, coefficients *gateCoefficients)
TEXT ·gateNEON(SB), NOSPLIT, $0-80
	MOVD    dst_base+0(FP), R0
	MOVD    dst_len+8(FP), R1
	MOVD    x_base+24(FP), R2
	MOVD    factor_base+48(FP), R3
	MOVD    coefficients+72(FP), R4
	VLD4R.P 16(R4), [V16.S4, V17.S4, V18.S4, V19.S4]
	VLD3R   (R4), [V20.S4, V21.S4, V22.S4]
	CONSTANT(-3.8, V23)
	CONSTANT(3.8, V24)
	CONSTANT(0.5, V25)

vector:
	CBZ    R1, done
	VLD1.P 16(R2), [V0.S4]
	VLD1.P 16(R3), [V1.S4]
	FMAX4(23, 0, 0)
	FMIN4(24, 0, 0)
	FMUL4(0, 0, 2)
	HORNER(V21, V2, V22, V3)
	HORNER(V20, V2, V3, V4)
	HORNER(V19, V2, V4, V3)
	HORNER(V18, V2, V3, V4)
	HORNER(V17, V2, V4, V3)
	HORNER(V16, V2, V3, V4)
	HORNER(V25, V0, V4, V3)
	FMUL4(1, 3, 3)
	VST1.P [V3.S4], 16(R0)
	SUB    $4, R1
	B      vector

done:
	RET

// func softmaxNEON(first *float32, stride, rows int, scale float32)
TEXT ·softmaxNEON(SB), NOSPLIT, $0-28
	MOVD  first+0(FP), R0
	MOVD  stride+8(FP), R1
	MOVD  rows+16(FP), R2
	FMOVS scale+24(FP), F16
	VDUP  V16.S[0], V16.S4
	CONSTANT(40.0, V17)
	CONSTANT(-1.44269504, V18)
	CONSTANT(12582912.0, V19)  // Its last place is 1, so adding it leaves a whole number in the low bits.
	CONSTANT(0.00957010, V20)
	CONSTANT(0.05591786, V21)
	CONSTANT(0.24024745, V22)
	CONSTANT(0.69312181, V23)
	CONSTANT(0.99999926, V24)
	VLD1  (R0), [V6.S4]
	VEOR  V7.B16, V7.B16, V7.B16
	MOVD  R0, R3
	MOVD  R2, R4

highest:
	VLD1 (R3), [V0.S4]
	FMAX4(0, 6, 6)
	ADD  R1<<2, R3
	SUBS $1, R4
	BGT  highest

	MOVD R0, R3
	MOVD R2, R4

power:
	VLD1 (R3), [V0.S4]
	FSUB4(0, 6, 0)
	FMUL4(16, 0, 0)
	FMIN4(17, 0, 0)
	FMUL4(18, 0, 0)
	FADD4(19, 0, 1)
	FSUB4(19, 1, 2)
	FSUB4(2, 0, 0)
	HORNER(V21, V0, V20, V3)
	HORNER(V22, V0, V3, V4)
	HORNER(V23, V0, V4, V3)
	HORNER(V24, V0, V3, V4)
	VSHL $23, V1.S4, V1.S4
	VADD V1.S4, V4.S4, V4.S4
	FADD4(4, 7, 7)
	VST1 [V4.S4], (R3)
	ADD  R1<<2, R3
	SUBS $1, R4
	BGT  power

	CONSTANT(1.0, V6)
	FDIV4(7, 6, 6)

share:
	VLD1 (R0), [V0.S4]
	FMUL4(6, 0, 0)
	VST1 [V0.S4], (R0)
	ADD  R1<<2, R0
	SUBS $1, R2
	BGT  share
	RET
