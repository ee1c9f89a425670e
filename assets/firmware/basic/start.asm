// BASIC's cold and warm starts.

At($a000)
    .word coldStart, warmStart

Entry($e37b)
warmStart:
    jsr CLRCHN
    lda #0
    sta channel
    jsr resetStack
    cli
FallThroughEntry($e386)
    jmp endProgram

Entry($e394)
coldStart:
    jsr setBasicVectors
FallThroughEntry($e397)
    jsr setBasicMemory
FallThroughEntry($e39a)
    jsr printBanner
FallThroughEntry($e39d)
    ldx #$fb
    txs
    jmp endProgram

Entry($e453)
    jmp setBasicVectors
At($b190)
setBasicVectors: {
    ldx #0
copy:
    lda vectors,x
    sta errorVector,x
    inx
    cpx #12
    bne copy
    rts
vectors:
    .word onError, onMainLoop, onTokenise, onList, onStatement, onOperand
}

.macro SetVector(vector, routine) {
    ldx #>routine
    lda #<routine
    stx vector+1
    sta vector
}

Entry($e3bf)
    jmp setBasicMemory
At($af0b)
setBasicMemory: {
    ldx #seed + 4 - nextChar
copy:
    lda image,x
    sta nextChar,x
    dex
    bpl copy
    ldx #JMP_ABS
    stx userJump
    stx jumpVector-1
    SetVector(userJump+1, $b248)
    SetVector(toIntegerVector, $b1aa)
    SetVector(fromIntegerVector, $b391)
    lda #temporaries
    sta nextTemporary
    // This byte ends the search for a FOR frame.
    lda #1
    sta stack+$fc
    sta stack+$fd
    sec
    jsr MEMTOP
    stx memoryTop
    stx heapBottom
    sty memoryTop+1
    sty heapBottom+1
    sec
    jsr MEMBOT
    stx programStart
    sty programStart+1
    lda #0
    sta channel
    sta lastTemporary+1
    tay
    sta (programStart),y
    IncWord(programStart)
    rts

// CHRGET: returns the next program character that is not a space. Clears the carry for a digit, and sets Z for a colon
// or the end of the line.
image:
    .pseudopc nextChar {
        inc text
        bne thisChar
        inc text+1
        lda buffer
        cmp #':'
        bcs done
        cmp #SPACE
        beq nextChar
        eor #'0'
        cmp #10
        eor #'0'
    done:
        rts
        .byte $80, $4f, $c7, $52, $58     // the initial RND seed
    }
}

Entry($e422)
    jmp printBanner
At($b5ef)
printBanner: {
    LoadAY(title)
    jsr printText
    sec
    lda memoryTop
    sbc programStart
    tax
    lda memoryTop+1
    sbc programStart+1
    jsr printWord
    LoadAY(free)
    jsr printText
    jmp newProgram
title:
    .byte $93, RETURN
    .text "TENLINER FIRMWARE, WITH BASIC V2"
    .byte RETURN, RETURN, 0
free:
    .text " BYTES FOR YOUR PROGRAM"
    .byte RETURN, 0
}
