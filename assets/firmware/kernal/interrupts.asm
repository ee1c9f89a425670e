// Interrupts, the clock and the STOP key.

.macro PushRegisters() {
    pha
    txa
    pha
    tya
    pha
}

.macro ReturnFromInterrupt() {
    pla
    tay
    pla
    tax
    pla
    rti
}

// Raster code depends on the 29 cycles from here to its handler, and on A being 0.
Entry($ff48)
irq: {
    PushRegisters()
    tsx
    lda stack+4,x
    and #$10
    beq hardware
    jmp software
hardware:
    jmp (irqVector)
At($e12d)
software:
    jmp (breakVector)
}

Entry($ea31)
onInterrupt:
    jsr UDTIM
FallThroughEntry($ea34)
    lda cursorOff
    bne !+
    jsr blink
!:  jmp tapeMotor

// No tape button is ever pressed, so the tape motor stays off.
Entry($ea61)
tapeMotor:
    lda port
    ora #$20
    sta port
    Delay(12)
    jmp !+

Entry($ea7b)
!:  jsr scanKeys
FallThroughEntry($ea7e)
    lda cia1+INTERRUPTS
FallThroughEntry($ea81)
    ReturnFromInterrupt()

At($fd77)
blink: {
    dec blinkTimer
    bne done
    lda #20
    sta blinkTimer
    jsr pointAtColours
    ldy column
    lda (line),y
    ldx colourUnderCursor
    lsr cursorShown
    bcs draw
    inc cursorShown
    sta underCursor
    lda (lineColours),y
    sta colourUnderCursor
    lda underCursor
    ldx colour
draw:
    eor #$80
    jmp putCell.writeCell
done:
    rts
}

Entry($fe43)
nmi:
    sei
    jmp (nmiVector)
FallThroughEntry($fe47)
onNmi:
    PushRegisters()
    jmp restoreKey

// RESTORE has no effect unless STOP is also pressed.
At($e60d)
restoreKey: {
    lda #$7f
    sta cia2+INTERRUPTS
    bit cia2+INTERRUPTS
    bmi ignored
    jsr findCartridge
    bne stop
    jmp ($8002)
stop:
    jsr readStopRow
    jsr STOP
    jeq onBreak
ignored:
    jmp leaveInterrupt
}

Entry($fe66)
onBreak:
    jsr restoreVectors
    jsr setUpChips
    jsr setUpEditor
    jmp ($a002)

Entry($febc)
leaveInterrupt:
    pla
    tay
    pla
    tax
    pla
// POKE 792,193 points the NMI here.
FallThroughEntry($fec1)
    rti

Entry($f69b)
    jmp tick
At($f69e)
tick: {
    .const DAY = 24 * 60 * 60 * 60 + 1
    inc clock+2
    bne counted
    inc clock+1
    bne counted
    inc clock
counted:
    lda clock+2
    cmp #<DAY
    lda clock+1
    sbc #>DAY
    lda clock
    sbc #DAY >> 16
    bcc readStopRow
    lda #0
    .for (var byte = 2; byte >= 0; byte--) sta clock+byte
}
// The keyboard scan leaves STOP's column selected. With SHIFT pressed, the key is RUN and not STOP.
readStopRow: {
    lda keyRows
    cmp keyRows
    bne readStopRow
    tax
    bmi keep
    ldx #$bd
    stx keyColumns
    ldx keyRows
    sta keyColumns
    inx
    bne done
keep:
    sta stopRow
done:
    rts
}

At($feac)
readTime:
    sei
    ldy clock
    ldx clock+1
    lda clock+2
setTime:
    sei
    sty clock
    stx clock+1
    sta clock+2
    cli
    rts

// POKE 808 with 225, 234 or 239 disables the STOP key.
Entry($f6e1)
    jmp !+
Entry($f6ea)
!:  lda #$ff
    rts
FallThroughEntry($f6ed)
onStop:
    lda stopRow
FallThroughEntry($f6ef)
    cmp #$7f
    beq !+
    rts
!:  jsr CLRCHN
    lda #0
    sta keyCount
    sec
    rts
