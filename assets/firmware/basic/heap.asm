// Memory allocation. Variables and arrays grow upwards from the program, and strings grow downwards from memoryTop.

// Allocates A bytes for a string, and points heapCursor at them. Preserves A. Other strings may move.
At($eb11)
allocate: {
    sta newLength
    lsr flag
retry:
    lda heapBottom
    sec
    sbc newLength
    tax
    lda heapBottom+1
    sbc #0
    tay
    cpx arraysEnd
    sbc arraysEnd+1
    bcc full
    stx heapBottom
    sty heapBottom+1
    stx heapCursor
    sty heapCursor+1
    stx newAddress
    sty newAddress+1
    lda newLength
    Delay(16)
    rts
full:
    bit flag
    jmi memoryError
    jsr collectGarbage
    lda #$80
    sta flag
    bne retry
}

// Raises OUT OF MEMORY unless the address in A and Y is below the string heap. Preserves A and Y.
At($e35d)
requireMemory: {
    jsr fits
    bcc done
    pha
    tya
    pha
    jsr collectGarbage
    pla
    tay
    pla
    jsr fits
    jcs memoryError
done:
    rts
fits:
    cpy heapBottom+1
    bne done
    cmp heapBottom
    rts
}

// Moves the bytes from `found` to arraysEnd up by A bytes.
At($e949)
openGap:
    ldy arraysEnd+1
    sty moveFromEnd+1
    ldx arraysEnd
    stx moveFromEnd
    clc
    adc arraysEnd
    bcc !+
    iny
!:  jsr requireMemory
    sta moveToEnd
    sty moveToEnd+1
    sta arraysEnd
    sty arraysEnd+1
    jmp moveUp

// Copies the bytes from moveFrom to moveFromEnd so that they end at moveToEnd, highest byte first.
Entry($a3bf)
moveUp: {
    lda moveFromEnd
    sec
    sbc moveFrom
    sta pointer
    tay
    lda moveFromEnd+1
    sbc moveFrom+1
    pha
    ldx #2
lower:
    lda moveToEnd,x
    sec
    sbc pointer
    sta moveToEnd,x
    bcs lowered
    dec moveToEnd+1,x
lowered:
    dex
    dex
    bpl lower
    pla
    tax
    inx
    tya
    bne moveBlocks
    beq moveBlocks.next
}

// Copies X blocks, each one page below the previous one. The first block has Y bytes.
Entry($a3ec)
moveBlocks: {
    dey
    beq last
byte:
    lda (moveFromEnd),y
    sta (moveToEnd),y
    dey
    bne byte
last:
    lda (moveFromEnd),y
    sta (moveToEnd),y
next:
    dec moveToEnd+1
    dec moveFromEnd+1
    dex
    bne moveBlocks
    rts
}

// Garbage collection compacts the live strings towards memoryTop and preserves their order. Each pass moves the highest
// string that has not moved yet.
.label highest = product                // the address of that string's descriptor
.label highestText = product+2
At($b435)
collectGarbage: {
    CopyWord(memoryTop, heapBottom)
pass:
    CopyWord(arraysEnd, highestText)
    lda #0
    sta highest
    sta highest+1
    jsr scanAllDescriptors
    lda highest
    ora highest+1
    beq done
    ldy #0
    lda heapBottom
    sec
    sbc (highest),y
    sta heapBottom
    iny
    bcs lowered
    dec heapBottom+1
lowered:
    sta (highest),y
    iny
    lda heapBottom+1
    sta (highest),y
    ldy #0
    lda (highest),y
    tay
copy:
    dey
    lda (highestText),y
    sta (heapBottom),y
    tya
    bne copy
    Delay(100)
    jmp pass
done:
    rts
}

At($ab4a)
scanAllDescriptors: {
    LoadAY(temporaries)
    sta pointer
    sty pointer+1
    lda nextTemporary
    sta pointer2
    sty pointer2+1
    jsr scanDescriptorRange
    CopyWord(variablesStart, pointer)
variable:
    CompareWords(pointer, arraysStart)
    bcs array
    jsr isStringName
    bpl passed
    ldy #2
    jsr scanDescriptor
passed:
    lda #VARIABLE_SIZE
    AddToWord(pointer)
    jmp variable
array:
    CompareWords(pointer, arraysEnd)
    bcs done
    ldy #ARRAY_SIZE
    clc
    .for (var byte = 0; byte < 2; byte++) {
        lda (pointer),y
        adc pointer+byte
        sta pointer2+byte
        iny
    }
    jsr isStringName
    bpl skipped
    ldy #ARRAY_DIMENSIONS
    lda (pointer),y
    asl
    adc #ARRAY_COUNTS
    AddToWord(pointer)
    jsr scanDescriptorRange
skipped:
    CopyWord(pointer2, pointer)
    jmp array
done:
    rts
// Sets N if the variable's name marks it as a string.
isStringName:
    ldy #0
    lda (pointer),y
    eor #$80
    iny
    and (pointer),y
    rts
}

At($a820)
// Scans the descriptors from `pointer` up to pointer2.
scanDescriptorRange:
    CompareWords(pointer, pointer2)
    bcs scanDescriptor.done
    ldy #0
    jsr scanDescriptor
    lda #3
    AddToWord(pointer)
    jmp scanDescriptorRange

// Scans the descriptor at `pointer` + Y.
scanDescriptor: {
    lda (pointer),y
    beq done
    iny
    lda (pointer),y
    tax
    iny
    cpx heapBottom
    lda (pointer),y
    sbc heapBottom+1
    bcs done
    cpx highestText
    lda (pointer),y
    sbc highestText+1
    bcc done
    stx highestText
    lda (pointer),y
    sta highestText+1
    CopyWord(pointer, highest)
    dey
    dey
    tya
    AddToWord(highest)
done:
    rts
}
