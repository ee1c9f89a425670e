// Arrays. A header holds the name, the total size, the dimension count, and the element count of each dimension (high
// byte first, last dimension first).

.enum { ARRAY_SIZE = 2, ARRAY_DIMENSIONS = 4, ARRAY_COUNTS = 5 }

At($ff31)
doDim: {
    ldx #0
    stx name
    lda #$80
    sta creating
    jsr findToDeclare
    jsr thisChar
    beq done
    jsr expectComma
    jmp doDim
done:
    rts
}

// On entry `text` points at the parenthesis after the name. The subscripts are pushed on the stack, the last on top.
At($a691)
findElement: {
    ldy #0
subscript:
    tya
    pha
    lda declaring
    pha
    PushWord(name)
    ReserveStack(1)
    jsr nextChar
    jsr numberExpression
    jsr toIndex
    ReleaseStack(1)
    PullWord(name)
    pla
    sta declaring
    pla
    tay
    iny
    lda facHigh
    pha
    lda facLow
    pha
    Delay(70)
    jsr thisChar
    cmp #','
    beq subscript
    sty count
    jsr expectCloseParen
    // Evaluating the subscripts has overwritten the type flags, so derive them from `name` again.
    lda name
    and #$80
    sta isInteger
    eor name+1
    asl
    lda #0
    bcc typed
    lda #$ff
typed:
    sta isString
    lda arraysStart
    ldx arraysStart+1
entry:
    sta found
    stx found+1
    cmp arraysEnd
    bne compare
    cpx arraysEnd+1
    jeq makeArray
compare:
    ldy #0
    lda (found),y
    iny
    cmp name
    bne advanceToNext
    lda (found),y
    cmp name+1
    beq exists
advanceToNext:
    iny
    clc
    lda found
    adc (found),y
    pha
    iny
    txa
    adc (found),y
    tax
    pla
    jmp entry
exists:
    lda declaring
    jeq indexArray
    RaiseError(REDIMMED_ARRAY)
}

// Computes the element's offset in `cursor`, and then its address.
At($b953)
indexArray: {
    ldy #ARRAY_DIMENSIONS
    lda (found),y
    cmp count
    bne wrong
    lda #0
    sta cursor
    sta cursor+1
dimension:
    iny
    lda (found),y
    sta product+3
    iny
    lda (found),y
    sta product+2
    PullWord(facDescriptor)
    CompareWords(facDescriptor, product+2)
    bcs wrong
    lda cursor
    ora cursor+1
    beq scaled
    jsr scaleCursor
scaled:
    lda cursor
    clc
    adc facDescriptor
    sta cursor
    lda cursor+1
    adc facDescriptor+1
    sta cursor+1
    dec count
    bne dimension
    jsr elementAddress
    jmp isVariable
wrong:
    jmp subscriptError
}

// Returns the address of element number `cursor` in A and Y. On entry Y is the offset of the header's last byte.
At($e030)
elementAddress: {
    lda #5
    bit name+1
    bpl sized
    lda #3
    bit name
    bpl sized
    lda #2
sized:
    sta product+2
    lda #0
    sta product+3
    jsr scaleCursor
    tya
    sec
    adc found
    ldy found+1
    bcc based
    iny
based:
    clc
    adc cursor
    tax
    tya
    adc cursor+1
    jcs memoryError
    tay
    txa
    rts
}

// Multiplies `cursor` by the word at product+2. Preserves Y.
At($e1d7)
scaleCursor: {
    lda #16
    sta product+4
    lda #0
    tax
    sta product
oneBit:
    asl product
    txa
    rol
    tax
    bcs tooLarge
    asl cursor
    rol cursor+1
    bcc next
    clc
    lda product
    adc product+2
    sta product
    txa
    adc product+3
    tax
    bcs tooLarge
next:
    dec product+4
    bne oneBit
    lda product
    sta cursor
    stx cursor+1
    rts
tooLarge:
    jmp memoryError
}

// Creates an array. DIM uses the subscripts as the highest indices. Any other first use creates indices 0 to 10, and
// then looks up the element.
At($aa47)
makeArray: {
    lda count
    asl
    adc #ARRAY_COUNTS
    adc found
    ldy found+1
    bcc header
    iny
header:
    jsr requireMemory
    ldy #0
    sty cursor+1
    lda name
    sta (found),y
    iny
    sty cursor
    lda name+1
    sta (found),y
    ldy #ARRAY_DIMENSIONS
    lda count
    sta (found),y
    sta delimiter
dimension:
    ldx #10
    lda declaring
    beq counted
    pla
    tax
    pla
counted:
    inx
    bne stored
    clc
    adc #1
stored:
    iny
    sta (found),y
    sta product+3
    iny
    txa
    sta (found),y
    sta product+2
    jsr scaleCursor
    dec delimiter
    bne dimension
    jsr elementAddress
    jsr requireMemory
    sta arraysEnd
    sty arraysEnd+1
    jsr clearElements
    ldy #ARRAY_SIZE
    lda arraysEnd
    sec
    sbc found
    sta (found),y
    iny
    lda arraysEnd+1
    sbc found+1
    sta (found),y
    lda declaring
    jeq indexArray
    rts
}

// Clears the number of bytes in `cursor`, ending at arraysEnd.
At($ff5e)
clearElements: {
    lda arraysEnd
    sec
    sbc cursor
    sta pointer
    lda arraysEnd+1
    sbc #0
    sta pointer+1
    ldx cursor+1
    lda #0
    ldy cursor
    beq page
byte:
    dey
    sta (pointer),y
    bne byte
page:
    dec pointer+1
    dex
    cpx #$ff
    bne byte
    rts
}
