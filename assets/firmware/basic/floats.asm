// Moving, rounding, comparing and converting floats. A packed float in memory stores its sign in the mantissa's top
// bit. Only bit 7 of facSign and argSign is significant.

// Emits `value` as a packed float, rounded to nearest.
.macro Float(value) {
    .var exponent = floor(log(abs(value)) / log(2) + 0.000000000001) + 1
    .var mantissa = round(abs(value) * pow(2, 32 - exponent)) - (value < 0 ? 0 : pow(2, 31))
    .byte exponent + 128
    .for (var shift = 24; shift >= 0; shift -= 8) .byte mod(floor(mantissa / pow(2, shift)), 256)
}

.macro Unpack(to) {
    ldy #0
    lda (pointer),y
    sta to
    iny
    lda (pointer),y
    sta to+5
    ora #$80
    sta to+1
    .for (var byte = 2; byte <= 4; byte++) {
        iny
        lda (pointer),y
        sta to+byte
    }
}

At($bc3f)
one:
    Float(1)
half:
    Float(0.5)

// Loads FAC from the packed float at the address in A and Y.
At($a616)
loadFac:
    sta pointer
    sty pointer+1
    Unpack(fac)
    ldy #0
    sty guard
    lda fac
    rts

// Loads ARG from the packed float at the address in A and Y. Sets Z if FAC is zero, as callers of the fixed entry
// points expect.
At($a874)
loadArg:
    sta pointer
    sty pointer+1
    Unpack(arg)
    Delay(8)
    lda fac
    rts

At($a402)
// Rounds FAC and stores it packed at the zero-page address in X.
storeTempFloat:
    ldy #0
    beq storeFac
storeTarget:
    ldx target
    ldy target+1
// Rounds FAC and stores it packed at the address in X and Y.
storeFac:
    stx pointer
    sty pointer+1
    jsr roundFac
    ldy #0
    lda fac
    sta (pointer),y
    iny
    lda fac+1
    asl
    ldx facSign
    cpx #$80
    ror
    sta (pointer),y
    .for (var byte = 2; byte <= 4; byte++) {
        iny
        lda fac+byte
        sta (pointer),y
    }
    ldy #0
    lda fac
    rts

At($a7d4)
argToFac: {
    ldx #5
copy:
    lda arg,x
    sta fac,x
    dex
    bpl copy
    inx
    stx guard
    rts
}

At($e58e)
roundToArg:
    jsr roundFac
// Copies FAC to ARG, and discards the guard bits.
facToArg: {
    ldx #5
copy:
    lda fac,x
    sta arg,x
    dex
    bpl copy
    inx
    stx guard
    lda fac
    rts
}

// Rounds FAC half away from zero. Preserves X and Y.
At($ed3c)
roundFac: {
    lda guard
    bpl done
    lda #0
    sta guard
    lda fac
    beq done
up:
    .for (var byte = 4; byte >= 1; byte--) {
        inc fac+byte
        bne carried
    }
    lda #$80
    sta fac+1
    inc fac
    jeq overflowError
carried:
    rts
done:
    lda #0
    sta guard
    rts
}

// Returns the sign of FAC in A as -1, 0 or 1, with N and Z set from A.
At($bb01)
signOfFac: {
    lda fac
    beq done
notZero:
    lda facSign
signOfA:
    bmi negative
    lda #1
done:
    rts
negative:
    lda #$ff
    rts
}

// Returns in A the sign of FAC minus the packed float at the address in A and Y. `guard` rounds only the last byte, and
// does not carry out of it.
At($b729)
compareFac: {
    sta pointer2
    sty pointer2+1
    ldy #0
    lda (pointer2),y
    jeq signOfFac
    tax
    iny
    lda (pointer2),y
    eor facSign
    bpl sameSign
    lda fac
    jne signOfFac.notZero
    lda (pointer2),y
    eor #$80
    jmp signOfFac.signOfA
sameSign:
    cpx fac
    bne differs
    lda (pointer2),y
    ora #$80
    // Equal bytes leave the carry set, so the mantissas are subtracted from the top down to the first difference.
    .for (var byte = 1; byte <= 3; byte++) {
        sbc fac+byte
        bne differs
        iny
        lda (pointer2),y
    }
    ldx #$7f
    cpx guard
    sbc fac+4
    bne differs
    rts
differs:
    // Carry is set if FAC has the smaller magnitude.
    ror
    eor facSign
    Delay(6)
    jmp signOfFac.signOfA
}

At($bc1e)
negate: {
    lda fac
    beq done
    lda facSign
    eor #$ff
    sta facSign
done:
    rts
}

// Shifts the mantissa of the accumulator at address X, and its guard byte in A, right by Y bits.
At($e9bb)
shiftRight: {
    cpy #8
    bcc bits
    tya
    sbc #8
    pha
    ldy 4,x
    .for (var byte = 3; byte >= 1; byte--) {
        lda byte,x
        sta byte+1,x
    }
    lda #0
    sta 1,x
    sty product+4
    pla
    tay
    lda product+4
    bcs shiftRight
oneBit:
    lsr 1,x
    ror 2,x
    ror 3,x
    ror 4,x
    ror
    Delay(12)
bits:
    dey
    bpl oneBit
    rts
}

// Rounds FAC down to a 32-bit two's complement integer in its mantissa.
At($bed3)
floorToLong: {
    lda fac
    beq zero
    bit facSign
    bpl shift
    // floor(-m) is the one's complement of the floor of a value just below m.
    ldx #5
    lda guard
    dec guard
    tay
    bne borrowed
borrow:
    dex
    ldy fac,x
    dec fac,x
    tya
    beq borrow
borrowed:
    jsr shift
    ldx #4
complement:
    lda fac,x
    eor #$ff
    sta fac,x
    dex
    bne complement
    rts
shift:
    lda #$a0
    sec
    sbc fac
    bcc done
    tay
    ldx #fac
    jmp shiftRight
zero:
    .for (var byte = 4; byte >= 1; byte--) sta fac+byte
done:
    rts
}

// INT. Also stores the result's low byte in `delimiter`, for exponentiation.
At($e6de)
floorFac: {
    lda fac
    cmp #$a0
    bcs done
    jsr floorToLong
    lda facLow
    sta delimiter
    ldx #$a0
    stx fac
    lda #0
    sta guard
    sta facSign
    jmp normaliseSigned
done:
    rts
}

At($e191)
// Sets FAC to the signed byte in A.
fromSignedByte:
    sta fac+1
    ldy #0
    ldx #$88
    bne fromMantissa
// Sets FAC to the unsigned byte in Y.
fromByte:
    lda #0
// Sets FAC to the signed word in A (high byte) and Y (low byte).
fromSignedWord:
    sta fac+1
    ldx #$90
fromMantissa:
    sty fac+2
fromStoredMantissa:
    jsr clearLowBytes
// Normalises FAC, whose mantissa is in two's complement.
normaliseSigned:
    lda fac+1
    jpl normalise
    jmp normaliseNegated

// Sets FAC to the unsigned word in A (high byte) and X (low byte).
fromUnsignedWord:
    sta fac+1
    stx fac+2
    ldx #$90
    jsr clearLowBytes
    jmp normalise

clearLowBytes:
    stx fac
    lda #0
    sta fac+3
    sta fac+4
    sta facSign
    sta guard
    sta isString
    rts

// Rounds FAC down to an integer from -32768 to 32767 in facHigh and facLow.
At($e66a)
toSignedWord: {
    lda fac
    cmp #$90
    jcc floorToLong
    LoadAY(lowest)
    jsr compareFac
    jeq floorToLong
    jmp quantityError
lowest:
    Float(-32768)
}

// Rounds FAC down to an integer from 0 to 65535, in `integer` and in A (high byte) and Y (low byte).
At($bae5)
toAddress: {
    lda facSign
    bmi wrong
    lda fac
    cmp #$91
    bcs wrong
    jsr floorToLong
    ldy facLow
    sty integer
    lda facHigh
    sta integer+1
    rts
wrong:
    jmp quantityError
}
