// The statement loop, jumps, assignment, POKE, WAIT and SYS.

// On entry `text` points at the colon or zero byte that ended the previous statement.
Entry($a7ae)
nextStatement: {
    jsr checkStop
    ldx text+1
    cpx #>buffer
    beq kept
    stx stoppedText+1
    lda text
    sta stoppedText
kept:
    Delay(8)
    ldy #0
    lda (text),y
    jeq nextLine
    cmp #':'
    jne syntaxError
    jmp (statementVector)
}

At($fd30)
nextLine:
    ldy #2
    lda (text),y
    jeq endProgram
    iny
    lda (text),y
    sta currentLine
    iny
    lda (text),y
    sta currentLine+1
    tya
    AddToWord(text)
    jmp (statementVector)

Entry($a7e1)
    jmp (statementVector)
FallThroughEntry($a7e4)
onStatement:
    jsr nextChar
FallThroughEntry($a7e7)
    jsr statement
FallThroughEntry($a7ea)
    jmp nextStatement
// The debugger detects the start of each statement here. A statement routine receives the character after its keyword
// in A and the flags.
FallThroughEntry($a7ed)
statement: {
    beq done
byToken:
    tax
    jpl doLet
    cpx #token("TAB(")
    bcs other
    lda statements.hi-$80,x
    pha
    lda statements.lo-$80,x
    pha
    Delay(6)
    jmp nextChar
other:
    cpx #token("GO")
    jne syntaxError
    jsr nextChar
    lda #token("TO")
    jsr expectCharacter
    jmp doGoto
done:
    rts
}

// Emits each address in `list` minus one, for RTS: all the low bytes, then all the high bytes.
.macro Routines(list) {
    .fill list.size(), <(list.get(i) - 1)
    .fill list.size(), >(list.get(i) - 1)
}

At($b4c4)
statements: {
    .label lo = *
    .label hi = * + token("TAB(") - $80
    Routines(List().add(doEnd, doFor, doNext, skipStatement, doInputFile, doInput, doDim, doRead, doLet, doGoto, doRun, doIf,
        doRestore, doGosub, doReturn, skipLine, doStop, doOn, doWait, doLoad, doSave, doVerify, doDef, doPoke, doPrintFile,
        doPrint, doCont, doList, doClr, doCmd, doSys, doOpen, doClose, doGet, doNew))
}

At($f1dc)
checkStop:
    jsr STOP
doStop: {
    bne done
    jsr saveContPosition
    pla
    pla
    LoadAY(reportError.stopped)
    jmp reportError.printTextAndLine
done:
    rts
}

doEnd:
    bne doStop.done
    jsr saveContPosition
    pla
    pla
    jmp endProgram

saveContPosition:
    ldx currentLine+1
    inx
    beq !+
    CopyWord(text, stoppedText)
    CopyWord(currentLine, stoppedLine)
!:  rts

At($b50a)
doCont: {
    bne done
    lda stoppedText+1
    bne possible
    RaiseError(CANT_CONTINUE)
possible:
    CopyWord(stoppedText, text)
    CopyWord(stoppedLine, currentLine)
done:
    rts
}

At($eb65)
doRun:
    php
    lda #0
    jsr SETMSG
    plp
    jeq rewindAndClear
    lda #0
    jsr doClr
    jmp doGosub.jump

Entry($a8a0)
doGoto:
    jsr readLineNumber
// The search for a higher line number starts at the next line. Any other search starts at the first line.
FallThroughEntry($a8a3)
goToLine: {
    jsr findLineEnd
    CompareWords(currentLine, integer)
    lda programStart
    ldx programStart+1
    bcs search
    ldx text+1
    tya
    sec
    adc text
    bcc search
    inx
search:
    jsr findLineFrom
    bcc missing
    lda found
    sbc #1
    sta text
    lda found+1
    sbc #0
    sta text+1
    rts
missing:
    RaiseError(UNDEFINED_STATEMENT)
}

At($b82d)
skipLine:
    jsr findLineEnd
    beq skipY
skipStatement:
    jsr findStatementEnd
skipY:
    tya
    AddToWord(text)
    rts

// These routines return the offset of the end from `text` in Y, and the byte at that offset in A.
At($b78b)
findLineEnd: {
    ldy #$ff
    Delay(20)
scan:
    iny
    Delay(8)
    lda (text),y
    bne scan
    rts
}

At($f59d)
findStatementEnd: {
    ldy #$ff
    Delay(20)
scan:
    iny
    lda (text),y
    beq done
    cmp #':'
    beq done
    nop
    cmp #QUOTE
    bne scan
quoted:
    iny
    Delay(4)
    lda (text),y
    beq done
    cmp #QUOTE
    bne quoted
    beq scan
done:
    rts
}

At($abce)
doIf: {
    jsr expression
    jsr thisChar
    cmp #token("THEN")
    beq then
    cmp #token("GOTO")
    beq test
    jmp syntaxError
then:
    jsr nextChar
    Delay(16)
test:
    lda fac
    jeq skipLine
    jsr thisChar
    jcs statement
    jmp doGoto
}

At($a510)
doOn: {
    jsr byteExpression
    cmp #token("GOTO")
    beq known
    cmp #token("GOSUB")
    jne syntaxError
known:
    pha
choose:
    dec facLow
    beq chosen
    jsr nextChar
    jsr readLineNumber
    cmp #','
    beq choose
    pla
    rts
chosen:
    pla
    jmp statement.byToken
}

At($bc5e)
doLet:
    jsr findVariable
    sta target
    sty target+1
    lda isInteger
    pha
    lda isString
    pha
    lda #token("=")
    jsr expectCharacter
    jsr expression
    pla
    cmp isString
    jne typeError
    tax
    pla
    inx
    jeq assignString
// Stores FAC at `target`, as an integer if A is negative.
assignNumber:
    tax
    jpl storeTarget
    jsr roundFac
    jsr toSignedWord
    ldy #1
    lda facLow
    sta (target),y
    dey
    lda facHigh
    sta (target),y
    rts

// Parses an address into `integer`, then a comma, then a byte into X.
At($b1b2)
addressAndByte:
    jsr numberExpression
    jsr toAddress
commaAndByte:
    jsr expectComma
    jmp byteExpression

// The debugger records and replays the values at $B81A, $B82A and $B842.
At($b816)
peekAtInteger:
    ldy #0
    lda (integer),y
AssertAddress($b81a)
    rts

At($b824)
doPoke:
    jsr addressAndByte
    ldy #0
    txa
AssertAddress($b82a)
    sta (integer),y
    rts

At($b840)
waitForBits:
    lda (integer),y
AssertAddress($b842)
    jmp doWait.test

At($e64d)
doWait: {
    jsr addressAndByte
    stx target
    ldx #0
    jsr thisChar
    beq inverted
    jsr commaAndByte
inverted:
    stx target+1
    ldy #0
again:
    jmp waitForBits
test:
    eor target+1
    and target
    beq again
    rts
}

// Programs started by SYS expect $E146 as their return address.
At($e144 - 20)
doSys:
    jsr numberExpression
    jsr toAddress
    ldx sysRegisters+1
    ldy sysRegisters+2
    lda sysRegisters+3
    pha
    lda sysRegisters
    plp
AssertAddress($e144)
    jsr !+
FallThroughEntry($e147)
    sta sysRegisters
    stx sysRegisters+1
    sty sysRegisters+2
    php
    pla
    sta sysRegisters+3
    rts
!:  jmp (integer)
