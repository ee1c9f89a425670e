// Function dispatch, the simple built-in functions, and DEF FN.

// Calls the function whose token is in A. The token is SGN's or higher.
At($bde0)
functionOperand: {
    .const FIRST = token("SGN")
    cmp #TOKEN_PI
    beq pi
    cmp #token("GO")
    jcs syntaxError
    pha
    cmp #token("LEFT$")
    bcs slice
    jsr nextChar
    jsr bracketed
    pla
    tay
    lda takesNumber-FIRST,y
    beq call
    jsr requireNumber
    Delay(60)
call:
    lda routines.hi-FIRST,y
    sta jumpVector+1
    lda routines.lo-FIRST,y
    sta jumpVector
    jmp (jumpVector)
slice:
    pla
    jmp sliceString
pi:
    LoadAY(piValue)
    jsr loadFac
    jmp nextChar
// One unit in the last place below the nearest float, as in the original ROM.
piValue:
    .byte $82, $49, $0f, $da, $a1
routines:
    .lohifill 20, List().add(signum, floorFac, absolute, callUser, freeMemory, position, squareRoot, random, logarithm, exponential,
        cosine, sine, tangent, arctangent, peek, stringLength, numberString, stringValue, firstCode, codeString).get(i)
takesNumber:
    .byte 1, 1, 1, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 1, 0, 0, 1
}

At($a563)
signum:
    jsr signOfFac
    jmp fromSignedByte

absolute:
    lsr facSign
    rts

callUser:
    jsr userJump
    jmp requireNumber

position:
    sec
    jsr PLOT
    jmp fromByte

At($ab24)
freeMemory:
    bit isString
    bpl !+
    jsr releaseFacString
!:  jsr collectGarbage
    lda heapBottom
    sec
    sbc arraysEnd
    tay
    lda heapBottom+1
    sbc arraysEnd+1
    jmp fromSignedWord

// PEEK. Preserves `integer`, which may hold the address of an enclosing POKE.
At($fcff)
peek:
    PushWord(integer)
    jsr toAddress
    jsr peekAtInteger
    tay
    PullWord(integer)
    jmp fromByte

// A user function is stored as a variable that holds the addresses of its body and of its parameter.
At($fe4f)
findFunction:
    lda #token("FN")
    jsr expectCharacter
    ldx #$80
    stx scalarOnly
    stx creating
    stx name
    jsr findMarked
    sta function
    sty function+1
    jmp requireNumber

At($e208)
doDef: {
    jsr findFunction
    jsr requireProgramMode
    jsr expectOpenParen
    lda #$80
    sta scalarOnly
    jsr findVariable
    jsr requireNumber
    jsr expectCloseParen
    lda #token("=")
    jsr expectCharacter
    ldy #4
    sta (function),y
keep:
    ldx sources-1,y
    lda 0,x
    dey
    sta (function),y
    bne keep
    jmp skipStatement
sources:
    .byte text, text+1, variable, variable+1
}

// The parameter is an ordinary variable. Its previous value is saved on the stack during the call.
At($b2b9)
callDefined: {
    jsr findFunction
    PushWord(function)
    jsr bracketed
    PullWord(function)
    jsr requireNumber
    ldy #3
    lda (function),y
    bne defined
    RaiseError(UNDEFINED_FUNCTION)
defined:
    sta variable+1
    dey
    lda (function),y
    sta variable
    ldy #4
save:
    lda (variable),y
    pha
    dey
    bpl save
    ldx variable
    ldy variable+1
    jsr storeFac
    PushWord(variable)
    PushWord(text)
    lda (function),y
    sta text
    iny
    lda (function),y
    sta text+1
    jsr numberExpression
    jsr thisChar
    jne syntaxError
    PullWord(text)
    PullWord(function)
    ldy #0
restore:
    pla
    sta (function),y
    iny
    cpy #5
    bne restore
    rts
}
