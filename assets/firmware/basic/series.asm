// Powers, logarithms, trigonometry and RND.

// Emits each of `coefficients`, followed by a byte that says whether another follows. The highest power is first.
.macro Series(coefficients) {
    .for (var index = 0; index < coefficients.size(); index++) {
        Float(coefficients.get(index))
        .byte coefficients.size() - 1 - index
    }
}

// Sets FAC to x * P(x * x), where x is FAC and P is the series at the address in A and Y. Stores x in tempFloatA.
At($b47d)
oddSeries:
    sta cursor
    sty cursor+1
    ldx #tempFloatA
    jsr storeTempFloat
    lda #tempFloatA
    jsr multiplyOperand
    jsr seriesAtCursor
    LoadAY(tempFloatA)
    jmp multiplyOperand

// Sets FAC to P(FAC), by Horner's rule.
series:
    sta cursor
    sty cursor+1
seriesAtCursor: {
    ldx #tempFloatB
    jsr storeTempFloat
    lda cursor
    ldy cursor+1
term:
    jsr multiplyOperand
    lda #6
    AddToWord(cursor)
    lda cursor
    ldy cursor+1
    jsr addOperand
    ldy #5
    lda (cursor),y
    beq done
    LoadAY(tempFloatB)
    beq term
done:
    rts
}

// Calls `routine` with the constant at the address `operand`.
.macro Apply(routine, operand) {
    ldy #>operand
    lda #<operand
    jsr routine
}

At($a96e)
logarithm: {
    jsr signOfFac
    cmp #1
    jne quantityError
    lda fac
    eor #$80
    pha
    lda #$80
    sta fac
    // (m - r) / (m + r) = 1 - 2r / (m + r), where r is the square root of 0.5.
    Apply(addOperand, sqrtHalf)
    Apply(divideOperand, sqrtTwo)
    Apply(subtractFromOperand, one)
    Apply(oddSeries, coefficients)
    Apply(addOperand, minusHalf)
    pla
    jsr addSignedByte
    LoadAY(logOfTwo)
    jmp multiplyOperand
sqrtHalf:
    Float(sqrt(0.5))
minusHalf:
    Float(-0.5)
sqrtTwo:
    Float(sqrt(2))
logOfTwo:
    Float(log(2))
coefficients:
    Series(List().add(0.43425594189, 0.57658454124, 0.96180075919, 2.8853900731))
}

At($bf18)
squareRoot:
    jsr roundToArg
    LoadAY(half)
    jsr loadFac
// Sets FAC to ARG ^ FAC, computed as EXP(FAC * LOG(ARG)).
power: {
    lda fac
    jeq exponential
    lda arg
    jeq zeroFac
    ldx #tempFloatC
    jsr storeTempFloat
    lda argSign
    bpl even
    // A negative base needs an integer exponent. Otherwise it stays negative, and LOG raises the error.
    jsr floorFac
    LoadAY(tempFloatC)
    jsr compareFac
    bne even
    sta argSign
    lda delimiter
    jmp parity
even:
    lda #0
parity:
    pha
    jsr argToFac
    jsr logarithm
    LoadAY(tempFloatC)
    jsr multiplyOperand
    jsr exponential
    pla
    lsr
    jcs negate
    rts
}

// EXP(x), computed as 2 ^ i * 2 ^ f, where i and f are the integer and fractional parts of x / LOG(2).
At($ba2e)
exponential: {
    LoadAY(inverseLogOfTwo)
    jsr multiplyOperand
    lda guard
    clc
    adc #$50
    pha
    bcc biased
    jsr roundFac.up
biased:
    ldx fac
    cpx #$88
    bcs outOfRange
    jsr facToArg
    jsr floorFac
    lda delimiter
    cmp #$7f
    beq outOfRange
    ldx #5
swap:
    lda arg,x
    ldy fac,x
    sta fac,x
    sty arg,x
    dex
    bpl swap
    pla
    sta guard
    lda delimiter
    eor #$80
    pha
    jsr subtract
    jsr negate
    LoadAY(powersOfTwo)
    jsr series
    lda facSign
    sta argSign
    pla
    jmp addExponents
outOfRange:
    pla
    bit facSign
    jmi zeroFac
    jmp overflowError
inverseLogOfTwo:
    Float(1 / log(2))
}

At($e000)
powersOfTwo:
    Series(List().add(0.000021498763701, 0.00014352314037, 0.0013422634825, 0.0096140170135, 0.05550512686, 0.2402263846, 0.69314718619, 1))

At($b86d)
cosine:
    LoadAY(halfPi)
    jsr addOperand
// Reduces the angle in FAC to a fraction of a turn between -1/4 and 1/4. Inverts `relation` if the cosine is negative.
sine: {
    jsr roundToArg
    LoadAY(twoPi)
    jsr loadFac
    jsr divide
    jsr roundToArg
    jsr floorFac
    jsr subtract
    LoadAY(quarter)
    jsr subtractFromOperand
    lda facSign
    bpl fromQuarter
    pha
    jsr addHalf
    bit facSign
    bmi folded
    lda relation
    eor #$ff
    sta relation
    pla
// Computes the sine of a quarter turn minus FAC, negated if A is negative.
fromQuarter:
    pha
    jsr negate
folded:
    LoadAY(quarter)
    jsr addOperand
    pla
    bpl signed
    jsr negate
signed:
    LoadAY(sineOfTurns)
    jmp oddSeries
}

At($ed92)
tangent:
    jsr roundFac
    lda #0
    sta relation
    jsr sine
    ldx #tempFloatC
    jsr storeTempFloat
    LoadAY(tempFloatA)
    jsr loadFac
    sty facSign
    lda relation
    jsr sine.fromQuarter
    LoadAY(tempFloatC)
    jmp divideOperand

At($bfb7)
quarter:
    Float(0.25)
twoPi:
    Float(2 * PI)
halfPi:
    Float(PI / 2)
sineOfTurns:
    Series(List().add(-14.381390672, 42.007797122, -76.704170257, 81.605223686, -41.341702104, 6.2831853069))

At($ec44)
arctangent: {
    lda facSign
    pha
    bpl positive
    jsr negate
positive:
    lda fac
    cmp #$81
    bcs large
    jsr small
    jmp signed
large:
    LoadAY(one)
    jsr divideOperand
    jsr small
    LoadAY(halfPi)
    jsr subtractFromOperand
signed:
    pla
    jmi negate
    rts
small:
    LoadAY(arctangentSeries)
    jmp oddSeries
}

At($b3a5)
arctangentSeries:
    Series(List().add(-0.00068479391189, 0.0048509421558, -0.016111701843, 0.034209638048, -0.054279132761, 0.07245719654,
        -0.089802395378, 0.11093241343, -0.14283980767, 0.19999912049, -0.33333331568, 1))

Entry($e097)
random:
    jsr signOfFac
FallThroughEntry($e09a)
    beq randomFromTimers
    jmp randomFromSeed

// The debugger replaces the timer values at $E0BB.
At($e0bb - 20)
randomFromTimers:
    .for (var byte = 0; byte < 4; byte++) {
        lda cia1 + List().add(TIMER_A, TENTHS, TIMER_A+1, TENTHS+1).get(byte)
        sta fac+1+byte
    }
AssertAddress($e0bb)
    jmp randomFromSeed.toFraction

At($abfc)
randomFromSeed: {
    bmi swapSeedBytes
advance:
    LoadAY(seed)
    jsr loadFac
    LoadAY(factor)
    jsr multiplyOperand
    LoadAY(increment)
    jsr addOperand
swapSeedBytes:
    .for (var byte = 1; byte <= 2; byte++) {
        lda fac+byte
        ldy fac+5-byte
        sty fac+byte
        sta fac+5-byte
    }
toFraction:
    ldx fac
    stx guard
    ldx #$80
    stx fac
    ldx #0
    stx facSign
    jsr normalise
    ldx #seed
    jmp storeTempFloat
increment:
    .byte $68, $28, $b1, $46, $00
factor:
    Float(11879546)
}
