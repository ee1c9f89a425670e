// Evaluates expressions by precedence climbing. The result is in FAC; for a string, facDescriptor points at its
// descriptor.

.enum { LEVEL_ANY, LEVEL_OR, LEVEL_AND, LEVEL_NOT, LEVEL_RELATION, LEVEL_SUM, LEVEL_PRODUCT, LEVEL_MINUS, LEVEL_POWER }

// The bits of `relation`, in the order of their tokens.
.enum { GREATER = 1, EQUAL = 2, LESS = 4 }

Entry($ad8a)
numberExpression:
    jsr expression
FallThroughEntry($ad8d)
requireNumber:
    bit isString
    jmi typeError
    rts

At($a963)
requireString:
    bit isString
    jpl typeError
    rts

Entry($ad9e)
expression:
    DecWord(text)
    lda #LEVEL_ANY
// Evaluates the expression at `text`, up to the first operator whose precedence is not higher than level A.
evaluateAtLevel: {
    pha
    lda #64
    jsr requireStackSpace
    jsr operand
    Delay(40)
operator:
    jsr thisChar
    sec
    sbc #TOKEN_PLUS
    cmp #token("SGN") - TOKEN_PLUS
    bcs done
    tay
    bne precedenceFound
    bit isString
    jmi concatenate
    bpl precedenceFound
done:
    pla
    lda fac
    rts
precedenceFound:
    pla
    pha
    cmp levels,y
    bcs done
    cpy #token(">") - TOKEN_PLUS
    jcs compare
    jsr requireNumber
    tya
    pha
    lda levels,y
    jsr rightOperand
    pla
    tay
    lda operators.lo,y
    sta jumpVector
    lda operators.hi,y
    sta jumpVector+1
    jsr viaJumpVector
    jmp operator
levels:
    .byte LEVEL_SUM, LEVEL_SUM, LEVEL_PRODUCT, LEVEL_PRODUCT, LEVEL_POWER, LEVEL_AND, LEVEL_OR
    .fill 3, LEVEL_RELATION
operators: .lohifill 7, List().add(add, subtract, multiply, divide, power, bitwiseAnd, bitwiseOr).get(i)
}

At($a63f)
viaJumpVector:
    jmp (jumpVector)

// Evaluates a numeric operand at precedence level A into FAC, and moves the previous FAC, rounded, to ARG.
At($a661)
rightOperand:
    tax
    // Only bit 7 of a sign is significant, so the status register can carry it.
    bit facSign
    php
    PushFac()
    txa
    jsr evaluateAtLevel
    bit isString
    jmi typeError
    ldx #-6
!:  pla
    sta arg+6,x
    inx
    bne !-
    Delay(24)
    rts

// On entry `text` points at the first character of a sequence of <, = and >.
At($af96)
compare: {
    lda #0
    sta relation
symbol:
    lda bits - (token(">") - TOKEN_PLUS),y
    bit relation
    jne syntaxError
    ora relation
    sta relation
    jsr nextChar
    sec
    sbc #TOKEN_PLUS
    tay
    sbc #token(">") - TOKEN_PLUS
    cmp #3
    bcc symbol
    DecWord(text)
    lda relation
    pha
    bit isString
    bmi strings
    lda #LEVEL_RELATION
    jsr rightOperand
    bit argSign
    bmi packed
    asl arg+1
    lsr arg+1
packed:
    Delay(70)
    LoadAY(arg)
    jsr compareFac
// A holds the sign of the right operand minus the left operand.
ordered:
    tax
    inx
    pla
    and bits,x
    beq result
    lda #$ff
result:
    jsr fromSignedByte
    jmp evaluateAtLevel.operator
strings:
    ReserveStack(6)
    PushWord(facDescriptor)
    lda #LEVEL_RELATION
    jsr evaluateAtLevel
    PullWord(descriptor)
    ReleaseStack(6)
    jsr compareStrings
    Delay(110)
    jmp ordered
bits:
    .byte GREATER, EQUAL, LESS
}

At($e05f)
bitwiseAnd:
    jsr convertBothToWords
    and delimiter
    tay
    txa
    and delimiter+1
    jmp fromSignedWord

bitwiseOr:
    jsr convertBothToWords
    ora delimiter
    tay
    txa
    ora delimiter+1
    jmp fromSignedWord

// Converts FAC to an integer in `delimiter`, and ARG to an integer in X (high byte) and A (low byte).
convertBothToWords:
    jsr toSignedWord
    lda facLow
    sta delimiter
    lda facHigh
    sta delimiter+1
    jsr argToFac
    jsr toSignedWord
    ldx facHigh
    lda facLow
    rts

Entry($ae83)
operand:
    jmp (operandVector)
FallThroughEntry($ae86)
onOperand: {
    lda #0
    sta isString
    jsr nextChar
FallThroughEntry($ae8d)
    bcc number
    cmp #'A'
    bcc symbol
    cmp #'Z'+1
    jcc variableOperand
    cmp #token("SGN")
    jcs functionOperand
    cmp #TOKEN_MINUS
    beq minus
    cmp #TOKEN_PLUS
    beq onOperand
    cmp #token("FN")
    jeq callDefined
    cmp #token("NOT")
    jne syntaxError
    lda #LEVEL_NOT
    jsr unaryOperand
    jmp complement
minus:
    lda #LEVEL_MINUS
    jsr unaryOperand
    Delay(100)
    jsr markNegation
    jmp negate
symbol:
    Delay(38)
    cmp #QUOTE
    jeq quotedOperand
    cmp #'.'
    jne bracketed
number:
    jmp readNumber
}

At($b7fa)
bracketed:
    jsr expectOpenParen
    jsr expression
expectCloseParen:
    lda #')'
    bne expectCharacter
expectOpenParen:
    lda #'('
    bne expectCharacter
expectComma:
    lda #','
// Skips the next character, which must equal A. Preserves X, and returns with Y = 0.
expectCharacter:
    ldy #0
    eor (text),y
    jeq nextChar
    jmp syntaxError

At($bbd7)
unaryOperand:
    ReserveStack(5)
    jsr evaluateAtLevel
    ReleaseStack(5)
    jmp requireNumber

complement:
    jsr toSignedWord
    lda facLow
    eor #$ff
    tay
    lda facHigh
    eor #$ff
    Delay(150)
    jmp fromSignedWord

// On entry `text` points at the opening quote. On return it points after the closing quote.
At($f27c)
quotedOperand:
    ldx text
    ldy text+1
    inx
    bne !+
    iny
!:  txa
    jsr makeLiteral
    CopyWord(cursor, text)
    rts

At($e3a3)
// Evaluates an expression from 0 to 255 into X. Returns the next character in A and the flags.
byteExpression:
    jsr numberExpression
toByte:
    jsr toIndex
    lda facHigh
    jne quantityError
    ldx facLow
    jmp thisChar

// Rounds FAC down to an integer from 0 to 32767 in facHigh and facLow.
toIndex:
    bit facSign
    jmi quantityError
    jmp toSignedWord
