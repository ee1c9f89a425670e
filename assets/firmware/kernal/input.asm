// The screen editor. It echoes keys until RETURN, and then returns the cursor's line one character at a time.

// The debugger detects a wait for a key at this address, and uses it to identify the editor's call of nextKey.
At($e5ca)
echoKey:
    jsr printOnScreen
FallThroughEntry($e5cd)
waitForKey: {
    lda keyCount
    sta cursorOff
    sta scrollDownEnabled
    beq waitForKey
    sei
    lsr cursorShown
    bcc take
    lda underCursor
    ldx colourUnderCursor
    jsr putCell
take:
    jsr nextKey
    cmp #RETURN
    jeq takeScreenLine
    cmp #$83
    bne echoKey
    sei
    ldx #0
type:
    lda run,x
    sta keyBuffer,x
    inx
    cpx #end-run
    bne type
    stx keyCount
    cli
    beq waitForKey
// The text that SHIFT with RUN/STOP types.
run:
    .text @"LOAD\$0dRUN\$0d"
end:
}

// If the cursor has stayed on the prompt's line, input starts after the prompt.
At($fec2)
takeScreenLine: {
    ldy lastColumn
    sty readingLine
    lda #SPACE
trim:
    cmp (line),y
    bne trimmed
    dey
    bne trim
trimmed:
    iny
    sty inputEnd
    ldy #0
    sty column
    sty quoteMode
    sty scrollDownEnabled
    ldx row
    bit inputRow
    bmi read
    cpx inputRow
    beq prompted
    jsr pointAtLine
    cpx inputRow
    bne read
prompted:
    lda inputColumn
    sta column
    cmp inputEnd
    jcs readCell.end
read:
    jmp readCell
}

// Preserves X and Y.
At($f640)
readFromScreen:
    tya
    pha
    txa
    pha
    jsr !+
    sta character
    pla
    tax
    pla
    tay
    lda character
    clc
    rts
!:  lda readingLine
    jeq waitForKey
readCell: {
    ldy column
    inc column
    cpy inputEnd
    beq end
    lda (line),y
    tax
    and #$3f
    sta character
    // Inside quotes, a reverse-video glyph represents a control code.
    txa
    bpl printable
    ldy quoteMode
    bne shift
printable:
    and #$20
    eor #$20
    asl
    ora character
    sta character
shift:
    txa
    asl
    and #$80
    ora character
    cmp #$de
    jne toggleQuotes
    lda #$ff
    rts
end:
    lda #0
    sta readingLine
    lda #RETURN
    ldx #SCREEN_DEVICE
    cpx inputDevice
    beq echo
    cpx outputDevice
    beq done
echo:
    jsr printOnScreen
done:
    rts
}
