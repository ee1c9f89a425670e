// PRINT, and BASIC's output routines.

At($bbff)
doPrintFile:
    jsr doCmd
endChannel:
    jsr CLRCHN
    lda #0
    sta channel
    rts

At($e51e)
doCmd:
    jsr byteExpression
    beq !+
    jsr expectComma
!:  stx channel
    jsr CHKOUT
    jcs fileError
    jsr thisChar
    jmp doPrint

At($b019)
doPrint: {
    jeq printNewLine
item:
    cmp #';'
    beq separated
    cmp #','
    beq comma
    cmp #token("TAB(")
    beq tab
    cmp #token("SPC(")
    beq spaces
    jsr expression
    bit isString
    bmi string
number:
    jsr numberToText
    jsr printText
    jsr printSpace
    jmp printed
string:
    jsr printString
printed:
    jsr thisChar
    jmp doPrint
comma:
    sec
    jsr PLOT
    tya
    sec
tens:
    sbc #10
    bcs tens
    eor #$ff
    tax
    inx
    bne skip
tab:
    sec
    jsr PLOT
    tya
    .byte BIT_ABS
spaces:
    lda #0
    pha
    jsr nextChar
    jsr byteExpression
    cmp #')'
    jne syntaxError
    pla
    sta count
    txa
    sec
    sbc count
    bcc separated
    beq separated
    tax
skip:
    jsr printSpace
    dex
    bne skip
separated:
    jsr nextChar
    bne item
    rts
}

At($bccf)
printNewLine:
    lda #RETURN
    jsr printChar
    // A file number of 128 or more also gets a line feed.
    bit channel
    bpl printed
    lda #10
    bne printChar
// On the screen this prints cursor-right, which erases nothing.
printSpace:
    lda channel
    cmp #1
    lda #SPACE
    bcs printChar
    lda #CURSOR_RIGHT
printChar:
    // CHROUT is called two subroutine levels deep, because programs that hook it expect that stack depth.
    jsr !+
    jcs fileError
printed:
    rts
!:  jsr CHROUT
    rts

At($f238)
// Prints the text at the address in A and Y, up to a zero byte or a quote.
printText:
    jsr makeLiteral
printString:
    jsr releaseFacString
// Prints A bytes from `pointer`.
printBytes: {
    tax
    beq done
    ldy #0
next:
    lda (pointer),y
    jsr printChar
    iny
    Delay(6)
    dex
    bne next
done:
    rts
}
