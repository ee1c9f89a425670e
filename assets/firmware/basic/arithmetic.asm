// Addition, subtraction, multiplication and division. Each stores ARG op FAC in FAC, truncated after the guard bits.
// The `...Operand` entry points first load ARG from the address in A and Y.

At($ede0)
subtractFromOperand:
    jsr loadArg
subtract:
    lda facSign
    eor #$ff
    sta facSign
    Delay(12)
    jmp add

At($be5f)
addHalf:
    LoadAY(half)
addOperand:
    jsr loadArg
add: {
    lda fac
    jeq argToFac
    ldy arg
    beq done
    ldx #0
    stx argGuard
    sec
    sbc arg
    beq aligned
    bcs shiftArg
    sty fac
    eor #$ff
    tay
    iny
    lda guard
    ldx #fac
    jsr shiftRight
    sta guard
    clc
    bcc aligned
done:
    rts
shiftArg:
    tay
    txa
    ldx #arg
    jsr shiftRight
    sta argGuard
    clc
aligned:
    // With equal exponents the carry is still set and is added to the sum, as in the original ROM.
    lda facSign
    eor argSign
    jmi subtractMantissas
    lda argGuard
    adc guard
    sta guard
    .for (var byte = 4; byte >= 1; byte--) {
        lda arg+byte
        adc fac+byte
        sta fac+byte
    }
    bcc done
    .for (var byte = 1; byte <= 4; byte++) ror fac+byte
    ror guard
    inc fac
    bne done
    jmp overflowError
}

At($bb15)
subtractMantissas:
    sec
    lda guard
    sbc argGuard
    sta guard
    .for (var byte = 4; byte >= 1; byte--) {
        lda fac+byte
        sbc arg+byte
        sta fac+byte
    }
    bcs normalise
// The subtraction made FAC's mantissa negative.
normaliseNegated:
    lda facSign
    eor #$ff
    sta facSign
    ldx #0
    sec
    txa
    sbc guard
    sta guard
    .for (var byte = 4; byte >= 1; byte--) {
        txa
        sbc fac+byte
        sta fac+byte
    }
// Shifts FAC's mantissa left until its top bit is set. If only `guard` has bits set, the result is zero.
normalise: {
    ldy #0
    lda fac+1
    bne bits
bytes:
    cpy #24
    beq zeroFac
    .for (var byte = 1; byte <= 3; byte++) {
        lda fac+byte+1
        sta fac+byte
    }
    lda guard
    sta fac+4
    lda #0
    sta guard
    tya
    adc #8
    tay
    lda fac+1
    beq bytes
bits:
    bmi shifted
oneBit:
    iny
    asl guard
    .for (var byte = 4; byte >= 1; byte--) rol fac+byte
    bpl oneBit
shifted:
    sty product+4
    lda fac
    sec
    sbc product+4
    bcc zeroFac
    beq zeroFac
    sta fac
    rts
}
zeroFac:
    lda #0
    sta fac
    sta facSign
    rts

// Adds the exponent in A to FAC's exponent, and sets facSign to the product's sign. Sets the carry on underflow.
At($e456)
addExponents: {
    tax
    beq tooSmall
    clc
    adc fac
    bcs high
    bpl tooSmall
biased:
    eor #$80
    sta fac
    beq sign
    lda argSign
    eor facSign
sign:
    sta facSign
    clc
    rts
high:
    bpl biased
    jmp overflowError
tooSmall:
    sec
    jmp zeroFac
}

At($a8d4)
multiplyOperand:
    jsr loadArg
multiply: {
    .label multiplier = product+4
    .label afterZero = argGuard
    lda fac
    beq done
    lda arg
    jsr addExponents
    bcs done
    lda #0
    sta afterZero
    .for (var byte = 0; byte < 4; byte++) sta product+byte
    ldx guard
    jsr byByte
    .for (var byte = 4; byte >= 1; byte--) {
        ldx fac+byte
        jsr byByte
    }
    jmp takeProduct
done:
    rts

// Adds ARG times the byte in X to `product`, and shifts `product` right by eight bits.
byByte:
    beq byZero
    stx multiplier
    ldy #8
oneBit:
    lsr multiplier
    bcc shift
    clc
    .for (var byte = 3; byte >= 0; byte--) {
        lda arg+1+byte
        adc product+byte
        sta product+byte
    }
shift:
    .for (var byte = 0; byte < 4; byte++) ror product+byte
    ror guard
    dey
    bne oneBit
    sty afterZero
    rts
}

// Reproduces a bug of the original ROM, by which 1*16777217 is 16777216.5: a second consecutive zero byte shifts one
// bit too far.
byZero: {
    lda product+3
    sta guard
    .for (var byte = 2; byte >= 0; byte--) {
        lda product+byte
        sta product+byte+1
    }
    stx product
    lda multiply.afterZero
    beq done
    lsr product+1
    ror product+2
    ror product+3
    Delay(24)
done:
    inc multiply.afterZero
    Delay(16)
    rts
}

At($edca)
takeProduct:
    .for (var byte = 3; byte >= 0; byte--) {
        lda product+byte
        sta fac+1+byte
    }
    jmp normalise

// Divides ARG by FAC with long division, to 34 bits.
At($b08e)
divideOperand:
    jsr loadArg
divide: {
    lda fac
    jeq divisionError
    jsr roundFac
    lda #0
    sec
    sbc fac
    sta fac
    lda arg
    jsr addExponents
    bcc inRange
    rts
inRange:
    inc fac
    jeq overflowError
    ldx #0
    ldy #8
oneBit:
    bcs fits
    .for (var byte = 1; byte <= 4; byte++) {
        lda arg+byte
        cmp fac+byte
        .if (byte < 4) bne compared
    }
compared:
    bcc record
fits:
    .for (var byte = 4; byte >= 1; byte--) {
        lda arg+byte
        sbc fac+byte
        sta arg+byte
        .if (byte > 1) Delay(2)
    }
    sec
record:
    rol product,x
    asl arg+4
    .for (var byte = 3; byte >= 1; byte--) rol arg+byte
    dey
    bne oneBit
    inx
    ldy bitsInByte,x
    bne oneBit
    lda product+4
    ror
    ror
    ror
    and #$c0
    sta guard
    jmp takeProduct
bitsInByte:
    .byte 8, 8, 8, 8, 2, 0
}

// Multiplies FAC by 10, computed as 2 * (4x + x).
At($f3c5)
multiplyByTen: {
    jsr roundToArg
    beq done
    cmp #$fe
    bcs tooLarge
    adc #2
    sta fac
    jsr add
    inc fac
    beq tooLarge
done:
    rts
tooLarge:
    jmp overflowError
}

At($ee01)
divideByTen: {
    jsr roundToArg
    LoadAY(ten)
    jsr loadFac
    jmp divide
ten:
    Float(10)
}

// Rounds FAC, and adds the signed byte in A to it.
At($bdd0)
addSignedByte:
    pha
    jsr roundToArg
    pla
    jsr fromSignedByte
    jmp add
