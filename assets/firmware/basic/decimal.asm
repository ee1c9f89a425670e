// Conversion between numbers and text. The last digit depends on the order of operations: each power of ten is one
// multiplication or division, which is rounded before the next.

// Parses a number into FAC. On entry A and the flags are as nextChar returned them.
At($b529)
readNumber: {
    .label afterPoint = found
    .label negativeTens = found+1
    .label isNegative = terms
    ldx #0
    stx isNegative
    ldy #facSign-decimals
clear:
    stx decimals,y
    dey
    bpl clear
    stx guard
    bcc digit
    cmp #'+'
    beq next
    cmp #'-'
    bne other
    dec isNegative
next:
    jsr nextChar
    bcs other
digit:
    and #$0f
    pha
    lda afterPoint
    beq whole
    inc decimals
whole:
    jsr multiplyByTen
    pla
    jsr addSignedByte
    jmp next
other:
    cmp #'E'
    beq exponent
    cmp #'.'
    bne scale
    lda afterPoint
    bne scale
    dec afterPoint
    bne next
exponent:
    jsr readExponent
scale:
    lda tens
    sec
    sbc decimals
    sta tens
    beq signed
    bmi down
up:
    jsr multiplyByTen
    dec tens
    bne up
    beq signed
down:
    jsr divideByTen
    inc tens
    bne down
signed:
    lda isNegative
    jmi negate
    rts
}

// In a program, the sign after E is a token.
At($b908)
readExponent: {
    jsr nextChar
    bcc digit
    cmp #'+'
    beq next
    cmp #TOKEN_PLUS
    beq next
    cmp #'-'
    beq negative
    cmp #TOKEN_MINUS
    bne done
negative:
    dec readNumber.negativeTens
next:
    jsr nextChar
    bcs done
digit:
    and #$0f
    ldx tens
    cpx #10
    bcs tooLong
    sta tens
    txa
    asl
    sta pointer
    asl
    asl
    adc pointer
    adc tens
    sta tens
    bcc next
tooLong:
    bit readNumber.negativeTens
    jpl overflowError
    lda #100
    sta tens
    bne next
done:
    lda tens
    eor readNumber.negativeTens
    sec
    sbc readNumber.negativeTens
    sta tens
    rts
}

// Formats FAC as zero-terminated text at numberText, and returns that address in A and Y.
At($a9db)
numberToText:
    ldy #1
// With Y = 0 the text starts one byte lower, in the zero page, so that the result of STR$ is copied to the heap.
numberToTextAtY: {
    .label out = numberText-1
    .label point = decimals         // the number of digits before the decimal point
    asl facSign
    lda #'-'
    bcs signed
    lda #SPACE
signed:
    sta out,y
    lsr facSign
    iny
    lda fac
    bne notZero
    lda #'0'
    sta out,y
    iny
    jmp endText
notZero:
    sty cursor
    jsr scaleToNineDigits
    // The value is now the digits multiplied by ten to the power of A.
    clc
    adc #9
    ldx #0
    cmp #10
    bcc fixed
    cmp #$ff
    beq fixed
    tax
    dex
    lda #1
fixed:
    stx tens
    sta point
    ldy cursor
    tax
    beq leadingPoint
    bpl digits
    lda #'.'
    sta out,y
    iny
    lda #'0'
    bne leading
leadingPoint:
    lda #'.'
leading:
    sta out,y
    iny
digits:
    ldx #0
    lda #9
    jsr writeDigits
trim:
    dey
    lda out,y
    cmp #'0'
    beq trim
    cmp #'.'
    beq trimmed
    iny
trimmed:
    lda tens
    jeq endText
    jmp writeExponent
}

At($fe72)
writeExponent: {
    .label out = numberText-1
    ldx #'+'
    lda tens
    bpl signed
    ldx #'-'
    lda #0
    sec
    sbc tens
signed:
    pha
    lda #'E'
    sta out,y
    txa
    sta out+1,y
    pla
    ldx #'0'
tensDigit:
    cmp #10
    bcc units
    sbc #10
    inx
    bne tensDigit
units:
    ora #'0'
    sta out+3,y
    txa
    sta out+2,y
    .fill 4, INY
}
endText:
    lda #0
    sta numberText-1,y
    LoadAY(numberText)
    rts

// Scales FAC to a nine-digit integer in the mantissa, and returns the remaining power of ten in A.
At($ba8f)
scaleToNineDigits: {
    lda #0
    sta decimals
    lda fac
    cmp #$81
    bcs shrink
    LoadAY(billion)
    jsr multiplyOperand
    lda #-9
    sta decimals
shrink:
    LoadAY(largest)
    jsr compareFac
    beq whole
    bmi grow
    jsr divideByTen
    inc decimals
    jmp shrink
grow:
    LoadAY(tooSmall)
    jsr compareFac
    cmp #1
    beq nearest
    jsr multiplyByTen
    dec decimals
    jmp grow
nearest:
    jsr addHalf
whole:
    jsr floorToLong
    lda decimals
    rts
billion:
    Float(1000000000)
largest:
    Float(999999999.25)
tooSmall:
    Float(99999999.9)
}

// Digit weights: nine for numbers, then six for TI$ in sixtieths of a second. The table stores all low bytes first.
.const WEIGHTS = List().add(100000000, 10000000, 1000000, 100000, 10000, 1000, 100, 10, 1, 2160000, 216000, 36000, 3600, 600, 60)
.const CLOCK_WEIGHTS = 9
At($fe03)
weights:
    .for (var byte = 0; byte < 4; byte++) .fill WEIGHTS.size(), (WEIGHTS.get(i) >> 8 * byte) & $ff

// Writes A digits of the mantissa at numberText-1+Y, using the weights from index X. Inserts a point after `decimals`
// digits.
At($b590)
writeDigits: {
    .label left = variable
    .label digit = variable+1
    sta left
place:
    lda #'0'-1
    sta digit
    sec
take:
    inc digit
    .for (var byte = 0; byte < 4; byte++) {
        lda facLow-byte
        sbc weights+byte*WEIGHTS.size(),x
        sta facLow-byte
    }
    bcs take
    .for (var byte = 0; byte < 4; byte++) {
        lda facLow-byte
        adc weights+byte*WEIGHTS.size(),x
        sta facLow-byte
    }
    Delay(130)
    lda digit
    sta numberText-1,y
    iny
    dec decimals
    bne counted
    lda #'.'
    sta numberText-1,y
    iny
counted:
    inx
    dec left
    bne place
    rts
}

// Prints the unsigned integer in A (high byte) and X (low byte), without spaces.
At($e1c9)
printWord:
    jsr fromUnsignedWord
    ldy #0
printNumberAtY:
    jsr numberToTextAtY
    jmp printText
