// Scans the keyboard into the keyboard buffer.

.const NO_KEY = 64

Entry($ea87)
scanKeys: {
    ldy #NO_KEY
    sty heldKey
    ldy #0
    sty modifiers
    sty keyColumns
    ldx keyRows
    inx
    bne pressed
    dex
    jmp takeKey.record
pressed:
    lda #$fe
select:
    sta keyColumns
    pha
debounce:
    lda keyRows
    cmp keyRows
    bne debounce
    ldx #8
key:
    lsr
    bcs next
    pha
    lda plainKeys,y
    cmp #3
    beq ordinary
    cmp #5
    bcs ordinary
    ora modifiers
    sta modifiers
    bne keyRecorded
ordinary:
    sty heldKey
keyRecorded:
    pla
next:
    iny
    Delay(4)
    dex
    bne key
    pla
    sec
    rol
    bcs select
    jmp (decodeVector)
}

// Commodore with SHIFT switches the character set. CTRL takes precedence over both.
Entry($eb48)
decodeKey: {
    lda modifiers
    cmp #3
    bcc table
    beq switch
    lda #3
table:
    asl
    tax
    lda keyTables+1,x
    sta keyTable+1
    lda keyTables,x
    sta keyTable
    jmp takeKey
switch:
    jmp switchCase
}

At($f3dd)
switchCase: {
    cmp lastModifiers
    beq done
    bit caseLocked
    bmi done
    lda #2
    eor vicMemory
    sta vicMemory
done:
    ldx #$ff
    jmp takeKey.record
}

Entry($eae0)
takeKey: {
    ldy heldKey
    lda (keyTable),y
    tax
    cpy lastKey
    jeq repeatKey
    lda #16
    sta repeatDelay
// X holds the character, or 255 for no key.
record:
    lda modifiers
    sta lastModifiers
    lda heldKey
    sta lastKey
    txa
    inx
    beq done
    ldx keyCount
    cpx keyLimit
    bcs done
    sta keyBuffer,x
    inc keyCount
done:
    lda #$7f
    sta keyColumns
    rts
}

At($fefa)
repeatKey: {
    and #$7f
    bit repeatMode
    bmi repeats
    bvs done
    ldy #3
find:
    cmp repeating,y
    beq repeats
    dey
    bpl find
    bmi done
repeats:
    lda repeatDelay
    beq waited
    dec repeatDelay
    bne done
waited:
    dec repeatTimer
    bne done
    lda #4
    sta repeatTimer
    lda keyCount
    jeq takeKey.record
done:
    jmp takeKey.done
// The keys that repeat by default: DEL, the space bar and the cursor keys.
repeating:
    .byte $14, SPACE, CURSOR_RIGHT, $11
}

// The debugger detects each key that is removed from the buffer here.
Entry($e5b4)
nextKey: {
    ldy keyBuffer
    ldx #0
shift:
    inx
    lda keyBuffer,x
    sta keyBuffer-1,x
    cpx keyCount
    bne shift
    dec keyCount
    clc
    cli
    tya
    rts
}

// The keyboard matrix, one column on each line. 1, 2 and 4 are SHIFT, Commodore and CTRL; 255 is no character.
At($eb79)
keyTables:
    .word plainKeys, shiftedKeys, commodoreKeys, controlKeys
plainKeys:
    .byte $14, $0d, $1d, $88, $85, $86, $87, $11
    .byte '3', 'W', 'A', '4', 'Z', 'S', 'E', $01
    .byte '5', 'R', 'D', '6', 'C', 'F', 'T', 'X'
    .byte '7', 'Y', 'G', '8', 'B', 'H', 'U', 'V'
    .byte '9', 'I', 'J', '0', 'M', 'K', 'O', 'N'
    .byte '+', 'P', 'L', '-', '.', ':', '@', ','
    .byte $5c, '*', ';', $13, $01, '=', $5e, '/'
    .byte '1', $5f, $04, '2', ' ', $02, 'Q', $03
    .byte $ff
shiftedKeys:
    .byte $94, $8d, $9d, $8c, $89, $8a, $8b, $91
    .byte '#', $d7, $c1, '$', $da, $d3, $c5, $01
    .byte '%', $d2, $c4, '&', $c3, $c6, $d4, $d8
    .byte $27, $d9, $c7, '(', $c2, $c8, $d5, $d6
    .byte ')', $c9, $ca, '0', $cd, $cb, $cf, $ce
    .byte $db, $d0, $cc, $dd, '>', '[', $ba, '<'
    .byte $a9, $c0, ']', $93, $01, '=', $de, '?'
    .byte '!', $5f, $04, $22, $a0, $02, $d1, $83
    .byte $ff
commodoreKeys:
    .byte $94, $8d, $9d, $8c, $89, $8a, $8b, $91
    .byte $96, $b3, $b0, $97, $ad, $ae, $b1, $01
    .byte $98, $b2, $ac, $99, $bc, $bb, $a3, $bd
    .byte $9a, $b7, $a5, $9b, $bf, $b4, $b8, $be
    .byte ')', $a2, $b5, '0', $a7, $a1, $b9, $aa
    .byte $a6, $af, $b6, $dc, '>', '[', $a4, '<'
    .byte $a8, $df, ']', $93, $01, '=', $de, '?'
    .byte $81, $5f, $04, $95, $a0, $02, $ab, $83
    .byte $ff

At($ec78)
controlKeys:
    .fill 8, $ff
    .byte $1c, $17, $01, $9f, $1a, $13, $05, $ff
    .byte $9c, $12, $04, $1e, $03, $06, $14, $18
    .byte $1f, $19, $07, $9e, $02, $08, $15, $16
    .byte $12, $09, $0a, $92, $0d, $0b, $0f, $0e
    .byte $ff, $10, $0c, $ff, $ff, $1b, $00, $ff
    .byte $1c, $ff, $1d, $ff, $ff, $1f, $1e, $ff
    .byte $90, $06, $ff, $05, $ff, $ff, $11, $ff
    .byte $ff
