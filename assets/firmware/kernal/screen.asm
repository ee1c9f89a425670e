// Screen rows. A logical line is one or two rows. Bit 7 of a row's entry in rowLinks is set if a logical line starts
// there.

At($ecf0)
rowStarts:
    .fill ROWS, <(i * COLUMNS)
// A cursor below the screen reads past the table. These are the low bytes of the addresses that PLOT gives rows 25 to 29
// on the original ROMs; any later row continues one of those. The emulator intercepts the two entry points among them.
FallThroughEntry(talk)
    .byte 9, 64, 44
FallThroughEntry(listen)
    .byte 9, 32
    rts

Entry($e50a)
plot:
    bcs !+
FallThroughEntry($e50c)
    stx row
    sty column
FallThroughEntry($e510)
    jsr findCursor
FallThroughEntry($e513)
!:  ldy column
    ldx row
    rts

Entry($e536)
clearInColour:
    sta colour
    jmp clearScreen

Entry($e544)
clearScreen: {
    ldx #0
    lda screenPage
    ora #$80
    tay
    txa
link:
    sty rowLinks,x
    inx
    clc
    adc #COLUMNS
    bcc linked
    iny
linked:
    cpx #ROWS+1
    bne link
    jmp clearRows
}

At($ead5)
clearRows:
    ldx #ROWS-1
!:  jsr clearRow
    dex
    bpl !-
    jmp home

Entry($e566)
home:
    ldy #0
    sty row
    sty column
// Points `line` and lineColours at the cursor's logical line, and computes the line's length.
FallThroughEntry($e56c)
findCursor: {
    ldx row
back:
    ldy rowLinks,x
    bmi start
    lda #COLUMNS
    clc
    adc column
    sta column
    dex
    bpl back
start:
    jsr pointAtRow
    lda #$ff
forward:
    clc
    adc #COLUMNS
    inx
    ldy rowLinks,x
    bpl forward
    sta lastColumn
    jmp pointAtColours
}

Entry($e9f0)
pointAtRow:
    lda rowLinks,x
    and #3
    ora screenPage
    sta line+1
    lda rowStarts,x
    sta line
    rts

FallThroughEntry($e9ff)
clearRow: {
    jsr pointAtRow
    jsr pointAtColours
    ldy #COLUMNS-1
    jmp blankCells
}

At($e4f9)
blankCells:
    lda colour
    sta (lineColours),y
    lda #SPACE
    sta (line),y
    Delay(12)
    dey
    bpl blankCells
    rts

// Writes the screen code in A with the colour in X at the cursor.
Entry($ea13)
putCell: {
    ldy #2
    sty blinkTimer
    pha
    jsr pointAtColours
    pla
FallThroughEntry($ea1c)
writeCell:
    ldy column
    sta (line),y
    txa
    sta (lineColours),y
    rts
}

FallThroughEntry($ea24)
pointAtColours:
    lda line
    sta lineColours
    lda #3
    and line+1
    ora #>colourRam
    sta lineColours+1
    rts

// Copies row Y to row X.
At($e238)
copyRow: {
    lda rowStarts,y
    sta otherRow
    sta otherColours
    lda rowLinks,y
    and #3
    ora screenPage
    sta otherRow+1
    and #3
    ora #>colourRam
    sta otherColours+1
    jsr pointAtRow
toLine:
    jsr pointAtColours
    ldy #COLUMNS-1
cell:
    lda (otherColours),y
    sta (lineColours),y
    lda (otherRow),y
    sta (line),y
    dey
    bpl cell
    rts
}

// Marks row X as the start of a logical line if bit 7 of A is set.
.macro SetLink() {
    asl rowLinks,x
    asl
    ror rowLinks,x
}

// Scrolls up by one logical line. `row` changes only for the second row of a two-row line, and is returned in X.
Entry($e8ea)
scroll: {
    PushWord(otherRow)
    PushWord(otherColours)
again:
    dec inputRow
    ldx #0
up:
    txa
    tay
    iny
    jsr copyRow
    lda rowLinks+1,x
    SetLink()
    inx
    cpx #ROWS-1
    bne up
    jsr clearRow
    lda #$80
    SetLink()
    bit rowLinks
    bmi scrolled
    dec row
    dec openedRow
    jmp again
scrolled:
    PullWord(otherColours)
    PullWord(otherRow)
    lda #$7f
    sta keyColumns
    ldx #0
    lda keyRows
    cmp #$fb
    bne done
    // CTRL delays each scroll by a third of a second.
    ldy #0
slow:
    dex
    bne slow
    dey
    bne slow
    sty keyCount
done:
    ldx row
    rts
}

// Adds a row to the cursor's logical line, and scrolls the rows below it down.
Entry($e965)
openRow: {
    ldx row
below:
    inx
fromRow:
    lda rowLinks,x
    bpl below
    stx openedRow
    cpx #ROWS
    bcc pushRowsDown
    jsr scroll
    dec row
    jmp linkScrolledRow
}

Entry($e981)
pushRowsDown: {
    PushWord(otherRow)
    PushWord(otherColours)
    ldx #ROWS-1
down:
    cpx openedRow
    beq opened
    bcc opened
    txa
    tay
    dey
    jsr copyRow
    lda rowLinks-1,x
    SetLink()
    dex
    bpl down
opened:
    jsr clearRow
    PullWord(otherColours)
    PullWord(otherRow)
    ldx openedRow
    jmp linkRow
}

At($e477)
linkScrolledRow:
    ldx openedRow
    dex
// Makes row X the continuation of the logical line above it.
linkRow:
    lda rowLinks+1,x
    ora #$80
    sta rowLinks+1,x
    lda rowLinks,x
    and #$7f
    sta rowLinks,x
    lda #COLUMNS
    clc
    adc lastColumn
    sta lastColumn
// Points `line` at the start of the logical line that contains row X, and returns its first row in X.
pointAtLine:
    lda rowLinks,x
    bmi !+
    dex
    bne pointAtLine
!:  jmp pointAtRow

// Moves to the next logical line, scrolling if there is none.
Entry($e87c)
lineDown: {
    lsr inputRow
    ldx row
next:
    inx
    cpx #ROWS
    bne inside
    jsr scroll
inside:
    ldy rowLinks,x
    bpl next
    stx row
    jmp findCursor
}
