// LOAD, VERIFY and SAVE on the serial bus.

At($e3c2)
kernalMessages: {
searching: .text @"\$0dSEARCHING FOR \$00"
loading: .text @"\$0dLOADING\$00"
verifying: .text @"\$0dVERIFYING\$00"
saving: .text @"\$0dSAVING \$00"
error: .text @"\$0dI/O ERROR #\$00"
}

// Prints the message at offset Y. The first entry point prints it only in direct mode.
printDirectMessage:
    bit messageMode
    bpl !+
printMessage:
    lda kernalMessages,y
    beq !+
    jsr CHROUT
    iny
    bne printMessage
!:  rts

printMessageAndName: {
    bit messageMode
    bpl done
    jsr printMessage
    ldy #0
next:
    lda (fileName),y
    jsr CHROUT
    iny
    cpy nameLength
    bne next
done:
    rts
}

// Sets the carry, with the error number in A, unless the file has a name and its device is on the serial bus.
At($e6c1)
requireDiskFile: {
    lda device
    cmp #1
    jeq notPresent
    cmp #SCREEN_DEVICE+1
    bcs serial
    ReturnFileError(ILLEGAL_DEVICE)
serial:
    lda nameLength
    bne named
    ReturnFileError(MISSING_NAME)
named:
    clc
    rts
}

Entry($f49e)
loadFile:
    stx loadStart
    sty loadStart+1
    jmp (loadVector)
// The stack holds no data while bytes are stored, because a file may load over it.
FallThroughEntry($f4a5)
onLoad: {
    sta loadVerifies
    jsr requireDiskFile
    bcc search
    rts
search:
    ldy #kernalMessages.searching-kernalMessages
    jsr printMessageAndName
    ldx secondary
    lda #$60
    sta secondary
    jsr openOnBus
    jcs notPresent
    lda device
    jsr talk
    lda #$60
    jsr afterTalk
    jsr receiveByte
    sta loadEnd
    lda #2
    and status
    beq exists
    ReturnFileError(FILE_NOT_FOUND)
exists:
    jsr receiveByte
    sta loadEnd+1
    cpx #0
    bne blockIndex
    CopyWord(loadStart, loadEnd)
blockIndex:
    ldy #kernalMessages.loading-kernalMessages
    lda loadVerifies
    beq announce
    ldy #kernalMessages.verifying-kernalMessages
announce:
    jsr printDirectMessage
byte:
    jsr STOP
    jeq interrupted
    jsr receiveByte
    ldy #0
    ldx loadVerifies
    bne verify
    sta (loadEnd),y
    beq taken
verify:
    cmp (loadEnd),y
    beq taken
    lda #$10
    jsr addStatus
taken:
    IncWord(loadEnd)
    bit status
    bvc byte
    jsr untalk
    jsr closeOnBus
    ldy loadEnd+1
    ldx loadEnd
    clc
    rts
}

At($f6da)
interrupted:
    jsr closeOnBus
    lda #0
    sec
    rts

// Saves from the address stored at the zero-page address in A, up to the address in X and Y.
Entry($f5dd)
saveFile:
    sty loadEnd+1
    stx loadEnd
    tax
    lda 1,x
    sta saveStart+1
    lda 0,x
    sta saveStart
    jmp (saveVector)
FallThroughEntry($f5ed)
onSave: {
    jsr requireDiskFile
    bcs done
    lda #$61
    sta secondary
    jsr openOnBus
    jcs notPresent
    ldy #kernalMessages.saving-kernalMessages
    jsr printMessageAndName
    lda #$60
    jsr command
    .for (var half = 0; half < 2; half++) {
        lda saveStart+half
        sta otherRow+half
        jsr sendByte
    }
byte:
    CompareWords(otherRow, loadEnd)
    bcs sent
    ldy #0
    lda (otherRow),y
    jsr sendByte
    jsr STOP
    jeq interrupted
    IncWord(otherRow)
    jmp byte
sent:
    jsr unlisten
    jsr closeOnBus
    clc
done:
    rts
}
