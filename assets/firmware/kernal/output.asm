// Printing a character on the screen, and the control codes.

.const DELETE = $14
.const INSERT = $94

// Prints the character in A. Preserves A, X and Y.
Entry($e716)
printOnScreen:
    pha
    sta character
    txa
    pha
    tya
    pha
    ldy #0
    sty readingLine
    jsr showCharacter
finishPrinting:
    lda inserts
    beq !+
    lsr quoteMode
!:  pla
    tay
    pla
    tax
    pla
    cli
    clc
    rts

At($f2bc)
showCharacter: {
    lda character
    bmi shifted
    cmp #SPACE
    bcc control
    cmp #$60
    bcs graphic
    and #$3f
    jsr toggleQuotes
    jmp glyph
graphic:
    and #$5f
    bne glyph
shifted:
    cmp #$a0
    bcc shiftedControl
    cmp #$ff
    bne folded
    lda #$de
folded:
    and #$3f
    ora #$40
glyph:
    ldy reverse
    beq put
reversed:
    ora #$80
put:
    ldy inserts
    beq blockIndex
    dey
    sty inserts
blockIndex:
    ldx colour
    jsr putCell
    jmp advance
control:
    cmp #RETURN
    jeq newLine
    ldx inserts
    bne reversed
    cmp #DELETE
    jeq deleteLeft
    ldx quoteMode
    bne reversed
    jmp executeControlCode
shiftedControl:
    cmp #RETURN+$80
    jeq newLine
    ldx quoteMode
    bne quoted
    cmp #INSERT
    jeq insertSpace
    ldx inserts
    jeq executeControlCode
quoted:
    ora #$40
    bne reversed
}

At($ea6d)
toggleQuotes:
    cmp #QUOTE
    bne !+
    lda #1
    eor quoteMode
    sta quoteMode
    lda #QUOTE
!:  rts

// Sets N if A is not a colour control code.
Entry($e8cb)
setColour: {
    ldx #16
next:
    dex
    bmi done
    cmp colourCodes,x
    bne next
    stx colour
done:
    rts
}

At($e8da)
colourCodes:
    .byte $90, $05, $1c, $9f, $9c, $1e, $1f, $9e, $81, $95, $96, $97, $98, $99, $9a, $9b

At($e2b7)
executeControlCode: {
    ldx #0
find:
    cmp codes,x
    beq call
    inx
    cpx #COMMON
    bne find
    jsr setColour
    bpl done
    ldx #COMMON
uncommon:
    cmp codes,x
    beq call
    inx
    cpx #COUNT
    bne uncommon
done:
    rts
call:
    lda routines+COUNT,x
    pha
    lda routines,x
    pha
    ldy column
    rts
    .label COMMON = 8
    .label COUNT = 12
codes:
    .byte CURSOR_RIGHT, $11, $9d, $91, $12, $92, $13, $93, $0e, $8e, $08, $09
routines:
    Routines(List().add(cursorRight, cursorDown, cursorLeft, cursorUp, reverseOn, reverseOff, home, clearScreen,
        lowerCase, upperCase, lockCase, unlockCase))
}

At($f552)
reverseOn:
    lda #$12
    .byte BIT_ABS
reverseOff:
    lda #0
    sta reverse
    rts

lowerCase:
    lda #2
    ora vicMemory
    bne !+
upperCase:
    lda #~2
    and vicMemory
!:  sta vicMemory
    rts

lockCase:
    lda #$80
    ora caseLocked
    bne !+
unlockCase:
    lda #$7f
    and caseLocked
!:  sta caseLocked
    rts

At($f1bc)
newLine:
    ldx #0
    stx column
    stx quoteMode
    stx reverse
    stx inserts
    jmp lineDown

// Advances the cursor after a character. A one-row line is extended to two rows when it is full.
At($e311)
advance: {
    Delay(40)
    ldy column
    cpy lastColumn
    bcc cursorRight.within
    lda lastColumn
    cmp #2*COLUMNS-1
    beq cursorRight
    inc column
    ldx row
    jsr countRow
    ldy scrollDownEnabled
    jne openRow.below
    ldx row
    cpx #ROWS
    jcc linkRow
    jsr scroll
    dex
    stx row
    jmp linkRow
}

cursorRight: {
    Delay(14)
    cpy lastColumn
    bcc within
    jsr lineDown
    lda #0
    sta column
    rts
within:
    inc column
}
// Increments the cursor's row if Y is the last column of a row.
countRow:
    cpy #COLUMNS-1
    beq !+
    cpy #2*COLUMNS-1
    bne !++
!:  inc row
!:  rts

At($f392)
cursorDown: {
    tya
    clc
    adc #COLUMNS
    cmp lastColumn
    beq within
    bcc within
    tya
reduce:
    sta column
    sec
    sbc #COLUMNS
    bcs reduce
    jmp lineDown
within:
    sta column
    inc row
    rts
}

At($f42d)
cursorUp: {
    lda row
    beq done
    dec row
    tya
    sec
    sbc #COLUMNS
    jcc findCursor
    sta column
done:
    rts
}

// Clears the carry if the cursor is at the top left and cannot move.
At($e62d)
cursorLeft: {
    tya
    bne within
    lda row
    clc
    beq done
    dec row
    jsr findCursor
    ldy lastColumn
    bne moved
within:
    cpy #COLUMNS
    beq above
    cpy #2*COLUMNS
    bne back
above:
    dec row
back:
    dey
moved:
    sty column
    sec
done:
    rts
}

At($e0be)
deleteLeft: {
    ldy column
    jsr cursorLeft
    bcc done
    jsr pointAtColours
shift:
    cpy lastColumn
    beq blankCell
    iny
    lda (lineColours),y
    tax
    lda (line),y
    dey
    sta (line),y
    txa
    sta (lineColours),y
    iny
    Delay(4)
    bne shift
done:
    rts
}

blankCell:
    lda colour
    sta (lineColours),y
    lda #SPACE
    sta (line),y
    rts

insertSpace: {
    ldy lastColumn
    cpy column
    beq full
    lda (line),y
    cmp #SPACE
    beq hasSpace
full:
    cpy #2*COLUMNS-1
    beq deleteLeft.done
    jsr openRow
hasSpace:
    jsr pointAtColours
    ldy lastColumn
shift:
    dey
    lda (lineColours),y
    tax
    lda (line),y
    iny
    sta (line),y
    txa
    sta (lineColours),y
    dey
    Delay(4)
    cpy column
    bne shift
    inc inserts
    jmp blankCell
}
