// FOR, NEXT, GOSUB and RETURN. Their frames are on the CPU stack, where the debugger reads them.

// The offsets of the fields in a FOR frame, from its marker byte.
.enum { LOOP_VARIABLE = 1, LOOP_STEP = 3, LOOP_SIGN = 8, LOOP_LIMIT = 9, LOOP_LINE = 14, LOOP_TEXT = 16, LOOP_SIZE = 18 }

// Rounds FAC and pushes its exponent and mantissa.
.macro PushFac() {
    jsr roundFac
    .for (var byte = 4; byte >= 0; byte--) {
        lda fac+byte
        pha
    }
}

// Searches the innermost FOR frames for the variable `target`, or for any frame if the high byte of `target` is 0. Sets
// Z on a match. In both cases stack+1+X is the marker where the search ended. The caller must be a statement routine.
At($bf7e)
findLoop: {
    tsx
    .fill 4, INX
frame:
    lda stack+1,x
    cmp #token("FOR")
    bne done
    lda target+1
    beq any
    cmp stack+1+LOOP_VARIABLE+1,x
    bne outer
    lda target
    cmp stack+1+LOOP_VARIABLE,x
    beq done
outer:
    jsr dropLoop
    bne frame
    inx
done:
    rts
any:
    lda stack+1+LOOP_VARIABLE,x
    sta target
    lda stack+1+LOOP_VARIABLE+1,x
    sta target+1
    lda #0
    rts
}

// Advances X past one FOR frame.
dropLoop:
    txa
    clc
    adc #LOOP_SIZE
    tax
    rts

At($a486)
doFor: {
    lda #$80
    sta scalarOnly
    jsr doLet
    jsr findLoop
    bne fresh
    jsr dropLoop
    dex
    dex
    txs
fresh:
    pla
    pla
    lda #80
    jsr requireStackSpace
    jsr findStatementEnd
    tya
    clc
    adc text
    pha
    lda #0
    adc text+1
    pha
    PushWord(currentLine)
    jsr requireNumber
    lda #token("TO")
    jsr expectCharacter
    jsr numberExpression
    bit facSign
    bmi packed
    asl fac+1
    lsr fac+1
packed:
    PushFac()
    LoadAY(one)
    jsr loadFac
    jsr thisChar
    cmp #token("STEP")
    bne stepped
    jsr nextChar
    jsr numberExpression
stepped:
    jsr signOfFac
    pha
    PushFac()
    PushWord(target)
    lda #token("FOR")
    pha
    Delay(60)
    jmp nextStatement
}

At($b326)
doNext: {
    bne named
    ldy #0
    beq find
named:
    jsr findVariable
find:
    sta target
    sty target+1
    jsr findLoop
    beq step
    RaiseError(NEXT_WITHOUT_FOR)
step:
    txs
    txa
    clc
    adc #1+LOOP_STEP
    ldy #>stack
    jsr loadFac
    tsx
    lda stack+1+LOOP_SIGN,x
    sta facSign
    lda target
    ldy target+1
    jsr addOperand
    jsr storeTarget
    tsx
    txa
    clc
    adc #1+LOOP_LIMIT
    ldy #>stack
    jsr compareFac
    tsx
    cmp stack+1+LOOP_SIGN,x
    beq finished
    lda stack+1+LOOP_TEXT,x
    sta text+1
    lda stack+1+LOOP_TEXT+1,x
    sta text
    lda stack+1+LOOP_LINE,x
    sta currentLine
    lda stack+1+LOOP_LINE+1,x
    sta currentLine+1
advanceToNext:
    jmp nextStatement
finished:
    jsr dropLoop
    txs
    jsr thisChar
    eor #','
    bne advanceToNext
    jsr nextChar
    // This call never returns. Its return address replaces the statement's return address on the stack.
    jsr named
}

At($e4b9)
doGosub: {
    PushWord(text)
    lda #66
    jsr requireStackSpace
    PushWord(currentLine)
    lda #token("GOSUB")
    pha
jump:
    jsr thisChar
    jsr readLineNumber
    jsr goToLine
    jmp nextStatement
}

At($aab3)
doReturn: {
    beq alone
    rts
alone:
    // No variable has this high byte, so the search skips every FOR frame.
    lda #$ff
    sta target+1
    jsr findLoop
    txs
    cmp #token("GOSUB")
    beq back
    RaiseError(RETURN_WITHOUT_GOSUB)
back:
    pla
    PullWord(currentLine)
    PullWord(text)
    jmp skipStatement
}
