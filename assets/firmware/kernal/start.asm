// Reset, and initialisation of the I/O chips, memory and vectors.

Entry($fce2)
reset:
    sei
    cld
    ldx #$ff
    txs
    jsr findCartridge
    bne !+
    jmp ($8000)
!:
    jsr setUpMemory
    jsr restoreVectors
    jsr setUpChips
    jsr setUpVideo
    cli
    jmp ($a000)

// Sets Z if there is a cartridge signature at $8004.
At($f407)
findCartridge: {
    ldx #5
compare:
    lda $8003,x
    cmp signature-1,x
    bne done
    dex
    bne compare
done:
    rts
signature:
    .byte 'C'+$80, 'B'+$80, 'M'+$80, '8', '0'
}

Entry($fd15)
restoreVectors:
    ldx #<kernalVectors
    ldy #>kernalVectors
    clc
// With the carry clear, sets the vectors from the table at the address in X and Y. With the carry set, copies them to
// that table.
FallThroughEntry($fd1a)
moveVectors: {
    sty loadStart+1
    stx loadStart
    ldy #31
byte:
    bcs save
    lda (loadStart),y
    sta irqVector,y
// If the table is in ROM, this write reaches the RAM under it, as in the original ROM.
save:
    lda irqVector,y
    sta (loadStart),y
    dey
    bpl byte
    rts
}

// The high byte of this address stays in loadStart+1. SYS 59777 reads its low two bits as a row link, so they equal
// those of the original table's address.
At($f930)
kernalVectors:
    .word onInterrupt, onBreak, onNmi, onOpen, onClose, onChkin, onChkout, onClrchn
    .word onChrin, onChrout, onStop, onGetin, onClall, onBreak, onLoad, onSave

Entry($fd50)
setUpMemory: {
    lda #0
    tax
clear:
    sta $0300,x
    sta $0200,x
    sta.abs $0002,x
    inx
    bne clear
    LoadAY($033c)
    sta tapeBuffer
    sty tapeBuffer+1
    lda #$08
    sta ramBottom+1
    lda #$04
    sta screenPage
    ldy #$a0
    sty ramTop+1
    rts
}

Entry($fda3)
setUpChips: {
    ldx #0
write:
    ldy settings,x
    lda settings+1,x
    sta cia1,y
    lda settings+2,x
    sta cia2,y
    .fill 3, INX
    cpx #end-settings
    bne write
    lda #0
    sta sidVolume
    lda #$e7
    sta port
    lda #$2f
    sta portDirection
    jmp startJiffyTimer
// Each entry is a register offset, then its value for each of the two CIAs.
settings:
    .byte INTERRUPTS, $7f, $7f
    .byte 0, $7f, $17
    .byte CONTROL_A, $08, $08
    .byte CONTROL_B, $08, $08
    .byte DIRECTION_B, $00, $00
    .byte DIRECTION_A, $ff, $3f
end:
}

// Starts the timer for sixty interrupts per second.
At($f57a)
startJiffyTimer: {
    LoadAY($4025)
    ldx isPal
    bne set
    LoadAY($4295)
set:
    sta cia1+TIMER_A
    sty cia1+TIMER_A+1
    lda #$81
    sta cia1+INTERRUPTS
    and cia1+CONTROL_A
    and #$80
    ora #$11
    sta cia1+CONTROL_A
    rts
}

Entry($ff5b)
    jmp setUpVideo
// The initial VIC values request an interrupt at raster line 311, which only a PAL machine reaches.
At($f41a)
setUpVideo:
    jsr setUpEditor
!:  lda vicRaster
    bne !-
    lda #1
    and vicInterrupts
    sta isPal
    jmp startJiffyTimer

Entry($e518)
setUpEditor:
    jsr setUpVic
    jmp setUpKeys

Entry($e5a0)
setUpVic:
    jsr defaultDevices
    jmp !+
Entry($e5a8)
!:  ldx #46
!:  lda vicStart,x
    sta vic,x
    dex
    bpl !-
    rts

At($ecb9)
vicStart:
    .fill 17, 0                             // sprite positions
    .byte $9b, $37, 0, 0, 0, $08, 0, $14, $0f
    .fill 6, 0
    .byte LIGHT_BLUE, BLUE, 1, 2, 3, 4, 0   // border, backgrounds, sprite multicolours
    .byte 1, 2, 3, 4, 5, 6, 7, $4c          // sprites

At($ed69)
setUpKeys:
    LoadAY(decodeKey)
    sta decodeVector
    sty decodeVector+1
    ldx #0
    stx caseLocked
    stx cursorShown
    ldx #10
    stx keyLimit
    stx repeatDelay
    ldx #4
    stx repeatTimer
    ldx #12
    stx blinkTimer
    stx cursorOff
    lda #LIGHT_BLUE
    jmp clearInColour
