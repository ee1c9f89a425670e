// The stored program: the prompt, line editing, line lookup, NEW and CLR.

At($e891)
takeLine: {
    jsr readLine
    stx text
    sty text+1
    jsr nextChar
    tax
    jeq mainLoop
    ldx #$ff
    stx currentLine+1
    bcc edit
    jsr tokenise
    jmp (statementVector)
edit:
    jsr readLineNumber
    jsr tokenise
    sty count
    jsr findLine
    bcc insert
    jsr deleteLine
insert:
    lda buffer
    beq done
    jsr clearVariables
    jsr insertLine
done:
    jmp restartEditing
}

At($b398)
restartEditing:
    jsr rewindAndClear
    jsr relink
    // A program that autostarts through the main loop's vector depends on this.
    tsx
    jmp mainLoop

// Removes the line at `found`.
At($f182)
deleteLine: {
    ldy #0
    lda (found),y
    sta pointer
    iny
    lda (found),y
    sta pointer+1
    dey
    CopyWord(found, pointer2)
move:
    CompareWords(pointer, variablesStart)
    bcs done
    lda (pointer),y
    sta (pointer2),y
    IncWord(pointer)
    IncWord(pointer2)
    jmp move
done:
    CopyWord(pointer2, variablesStart)
    rts
}

// Inserts `buffer` at `found`, as line number `integer` with a total length of `count` bytes.
At($f52a)
insertLine: {
    lda count
    jsr openGap
    CopyWord(arraysEnd, variablesStart)
    ldy count
    dey
copy:
    lda buffer-4,y
    sta (found),y
    dey
    cpy #3
    bne copy
    lda integer+1
    sta (found),y
    dey
    lda integer
    sta (found),y
    dey
    // Any nonzero link is valid until `relink` runs.
    tya
    sta (found),y
    rts
}

// Reads input into `buffer` up to RETURN. Returns the address before the buffer in X and Y.
Entry($a560)
    jmp readLine
At($a536)
readLine: {
    ldx #0
next:
    jsr CHRIN
    jcs fileError
    cmp #RETURN
    beq end
    sta buffer,x
    inx
    cpx #89
    bne next
    jmp lengthError
end:
    lda #0
    sta buffer,x
    lda channel
    bne done
    jsr printNewLine
done:
    ldx #<buffer-1
    ldy #>buffer-1
    rts
}

Entry($a533)
    jmp relink
At($a34b)
relink: {
    lda programStart
    ldx programStart+1
line:
    sta pointer
    stx pointer+1
    ldy #1
    lda (pointer),y
    beq done
    ldy #4
scan:
    iny
    lda (pointer),y
    bne scan
    tya
    sec
    adc pointer
    bcc linked
    inx
linked:
    pha
    txa
    ldy #1
    sta (pointer),y
    dey
    pla
    sta (pointer),y
    jmp line
done:
    clc
    rts
}

// Points `found` at the first line whose number is at least `integer`. Sets the carry if the number is equal.
At($bba5)
findLine:
    lda programStart
    ldx programStart+1
findLineFrom: {
    stx found+1
    sta found
    ldy #1
    lda (found),y
    beq missing
    tax
    ldy #3
    lda (found),y
    cmp integer+1
    bcc advanceToNext
    bne missing
    dey
    lda (found),y
    cmp integer
    bcc advanceToNext
    bne missing
    rts
advanceToNext:
    Delay(14)
    ldy #0
    lda (found),y
    jmp findLineFrom
missing:
    clc
    rts
}

// Parses digits into `integer`. On entry and on return, A and the flags are as nextChar returns them.
At($ac84)
readLineNumber: {
    ldx #0
    stx integer
    stx integer+1
    bcs none
digit:
    and #$0f
    sta delimiter
    ldx integer+1
    cpx #>6400
    jcs syntaxError
    lda integer
    .for (var twice = 0; twice < 2; twice++) {
        asl
        rol integer+1
    }
    adc integer
    sta integer
    txa
    adc integer+1
    asl integer
    rol
    sta integer+1
    lda delimiter
    AddToWord(integer)
    Delay(8)
    jsr nextChar
    bcc digit
    rts
none:
    jmp thisChar
}

At($b7a4)
doNew:
    bne ignored
newProgram:
    lda #0
    tay
    sta (programStart),y
    iny
    sta (programStart),y
    CopyWord(programStart, variablesStart)
    lda #2
    AddToWord(variablesStart)
rewindAndClear:
    jsr rewind
    lda #0
doClr:
    bne ignored
clearAll:
    jsr CLALL
    jsr clearVariables
restoreAndResetStack:
    jsr doRestore
// Discards the FOR and GOSUB frames and the CONT position. Preserves its own return address.
resetStack:
    ldx #temporaries
    stx nextTemporary
    PullWord(pointer2)
    ldx #$fa
    txs
    PushWord(pointer2)
    lda #0
    sta scalarOnly
    sta stoppedText+1
ignored:
    rts

At($a5ff)
clearVariables:
    CopyWord(memoryTop, heapBottom)
    ldx #1
!:  lda variablesStart,x
    sta arraysStart,x
    sta arraysEnd,x
    dex
    bpl !-
    rts

At($a645)
rewind:
    ldx #text
    bne !+
doRestore:
    ldx #dataPointer
!:  lda programStart
    sec
    sbc #1
    sta 0,x
    lda programStart+1
    sbc #0
    sta 1,x
    rts
