#include "textflag.h"

// GATHER adds the term at off(SI) times its 64 bytes of weights to the accumulators lo and hi.
#define GATHER(off, lo, hi) \
	MOVL         off(SI), AX; \
	SHLQ         $6, AX; \
	VBROADCASTSS (off+4)(SI), Y4; \
	VFMADD231PS  (DI)(AX*1), Y4, lo; \
	VFMADD231PS  32(DI)(AX*1), Y4, hi

// func gatherAVX2(sum *lanes, x []term, w []lanes)
TEXT ·gatherAVX2(SB), NOSPLIT, $0-56
	MOVQ   sum+0(FP), DX
	MOVQ   x_base+8(FP), SI
	MOVQ   x_len+16(FP), CX
	MOVQ   w_base+32(FP), DI
	VXORPS Y0, Y0, Y0
	VXORPS Y1, Y1, Y1
	VXORPS Y2, Y2, Y2
	VXORPS Y3, Y3, Y3

pair:
	CMPQ CX, $2
	JLT  last
	GATHER(0, Y0, Y1)
	GATHER(8, Y2, Y3)
	ADDQ $16, SI
	SUBQ $2, CX
	JMP  pair

last:
	TESTQ CX, CX
	JZ    done
	GATHER(0, Y0, Y1)

done:
	VADDPS  Y2, Y0, Y0
	VADDPS  Y3, Y1, Y1
	VMOVUPS Y0, (DX)
	VMOVUPS Y1, 32(DX)
	VZEROUPPER
	RET

// func scatterAVX2(step *lanes, x []term, w []lanes)
TEXT ·scatterAVX2(SB), NOSPLIT, $0-56
	MOVQ    step+0(FP), DX
	MOVQ    x_base+8(FP), SI
	MOVQ    x_len+16(FP), CX
	MOVQ    w_base+32(FP), DI
	VMOVUPS (DX), Y0
	VMOVUPS 32(DX), Y1
	TESTQ   CX, CX
	JZ      done

next:
	MOVL         (SI), AX
	SHLQ         $6, AX
	VBROADCASTSS 4(SI), Y4
	VMOVUPS      (DI)(AX*1), Y2
	VMOVUPS      32(DI)(AX*1), Y3
	VFMADD231PS  Y0, Y4, Y2
	VFMADD231PS  Y1, Y4, Y3
	VMOVUPS      Y2, (DI)(AX*1)
	VMOVUPS      Y3, 32(DI)(AX*1)
	ADDQ         $8, SI
	DECQ         CX
	JNZ          next

done:
	VZEROUPPER
	RET
