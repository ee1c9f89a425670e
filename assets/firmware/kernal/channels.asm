// Files and channels. The devices are the keyboard (0), an unconnected RS-232 port (2), the screen (3) and the serial
// bus (4 and higher). The emulator intercepts the calls for the tape (1).

.const MAX_OPEN_FILES = 10
.enum { TOO_MANY_FILES = 1, FILE_OPEN = 2, FILE_NOT_OPEN = 3, FILE_NOT_FOUND = 4, NOT_PRESENT = 5, NOT_INPUT_FILE = 6,
    NOT_OUTPUT_FILE = 7, MISSING_NAME = 8, ILLEGAL_DEVICE = 9 }

// The emulator's disk drive intercepts these eight routines. Without a drive, no device responds.
.macro Serial(address) {
    Entry(address)
    jmp noDevice
}
.label talk = $ed09
.label listen = $ed0c
.label afterListen = $edb9
.label afterTalk = $edc7
.label sendByte = $eddd
.label untalk = $edef
.label unlisten = $edfe
.label receiveByte = $ee13
Serial(afterListen)
Serial(afterTalk)
Serial(sendByte)
Serial(untalk)
Serial(unlisten)
Serial(receiveByte)

At($e09f)
noDevice:
    lda #$80
addStatus:
    ora status
    sta status
    clc
    rts

.macro ReturnFileError(number) {
    lda #number
    jmp returnFileError
}

At($f3ac)
notPresent:
    lda #NOT_PRESENT
// Returns from a file routine with the error number in A.
returnFileError: {
    pha
    jsr CLRCHN
    bit messageMode
    bvc done
    ldy #kernalMessages.error-kernalMessages
    jsr printMessage
    pla
    pha
    ora #'0'
    jsr CHROUT
done:
    pla
    sec
    rts
}

Entry($f13e)
onGetin: {
    lda inputDevice
    jne getFromDevice
keyboard:
    lda keyCount
    clc
    beq done
    sei
    jmp nextKey
done:
    rts
}

At($e55d)
getFromDevice:
    eor #RS232_DEVICE
    jne onChrin
    clc
    rts

Entry($f157)
onChrin: {
    lda inputDevice
    cmp #SCREEN_DEVICE
    beq screen
    bcs serial
    cmp #RS232_DEVICE
    beq ended
    lda row
    sta inputRow
    lda column
    sta inputColumn
    jmp readFromScreen
screen:
    sta readingLine
    lda lastColumn
    sta inputEnd
    jmp readFromScreen
serial:
    lda status
    jeq receiveByte
ended:
    lda #RETURN
    clc
    rts
}

Entry($f1ca)
onChrout: {
    pha
    lda outputDevice
    cmp #SCREEN_DEVICE
    bne other
    pla
    jmp printOnScreen
other:
    pla
    jcs sendByte
    rts
}

// Looks up file number A, and returns its table index in X. Sets N if the file is not open.
At($fddd)
findFile: {
    ldx #0
    stx status
preserveStatus:
    ldx openFiles
next:
    dex
    bmi done
    cmp fileNumbers,x
    bne next
done:
    rts
}

selectFile:
    sta fileNumber
    lda fileSecondaries,x
    sta secondary
    lda fileDevices,x
    sta device
    rts

Entry($f20e)
onChkin: {
    txa
    jsr findFile
    bmi notOpen
    jsr selectFile
    cmp #SCREEN_DEVICE+1
    bcc chosen
    jsr talk
    lda secondary
    bmi addressed
    jsr afterTalk
addressed:
    bit status
    jmi notPresent
    lda device
    tax
chosen:
    sta inputDevice
    clc
    rts
}
notOpen:
    ReturnFileError(FILE_NOT_OPEN)

Entry($f250)
onChkout: {
    txa
    jsr findFile
    bmi notOpen
    jsr selectFile
    beq keyboard
    cmp #SCREEN_DEVICE+1
    bcc chosen
    jsr listen
    lda secondary
    bmi addressed
    jsr afterListen
addressed:
    bit status
    jmi notPresent
    lda device
    tax
chosen:
    sta outputDevice
    clc
    rts
keyboard:
    ReturnFileError(NOT_OUTPUT_FILE)
}

// The last table entry is moved to the closed file's index.
Entry($f291)
onClose: {
    jsr findFile.preserveStatus
    bmi done
    jsr selectFile
    cmp #SCREEN_DEVICE+1
    bcc removeFileEntry
    txa
    pha
    jsr closeOnBus
    pla
    tax
removeFileEntry:
    dec openFiles
    ldy openFiles
    .for (var table = 2; table >= 0; table--) {
        lda fileNumbers+table*MAX_OPEN_FILES,y
        sta fileNumbers+table*MAX_OPEN_FILES,x
    }
done:
    clc
    rts
}

Entry($f32f)
onClall:
    ldx #0
    stx openFiles
FallThroughEntry($f333)
onClrchn:
    ldx #SCREEN_DEVICE
    cpx outputDevice
    bcs !+
    jsr unlisten
!:  jmp releaseInput

At($f43f)
releaseInput:
    cpx inputDevice
    bcs defaultDevices
    jsr untalk
defaultDevices:
    lda #SCREEN_DEVICE
    sta outputDevice
    lda #0
    sta inputDevice
    rts

Entry($f34a)
onOpen: {
    lda fileNumber
    bne numbered
    ReturnFileError(NOT_INPUT_FILE)
numbered:
    jsr findFile
    bmi new
    ReturnFileError(FILE_OPEN)
new:
    ldx openFiles
    cpx #MAX_OPEN_FILES
    bcc hasSpace
    ReturnFileError(TOO_MANY_FILES)
hasSpace:
    inc openFiles
    sta fileNumbers,x
    lda #$60
    ora secondary
    sta secondary
    sta fileSecondaries,x
    lda device
    sta fileDevices,x
    beq done
    cmp #RS232_DEVICE
    jcc notPresent
    cmp #SCREEN_DEVICE+1
    bcc done
    jsr openOnBus
    jcs notPresent
done:
    clc
    rts
}

// Sends the file name, if there is one. Sets the carry if no device responds.
At($e26e)
openOnBus: {
    clc
    bit secondary
    bmi done
    lda nameLength
    beq done
    ldy #0
    sty status
    lda #$f0
    jsr command
    lda status
    asl
    bcs done
    ldy #0
send:
    lda (fileName),y
    jsr sendByte
    iny
    cpy nameLength
    bne send
finish:
    jsr unlisten
    clc
done:
    rts
}

closeOnBus:
    bit secondary
    bmi openOnBus.done
    lda #$e0
    jsr command
    jmp openOnBus.finish

// Sends the command in the high nibble of A to the device, with the file's secondary address.
command:
    pha
    lda device
    jsr listen
    pla
    eor secondary
    and #$f0
    eor secondary
    jmp afterListen
