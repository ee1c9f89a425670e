// INPUT, GET and READ, which share one routine to assign their variables.

.enum { FROM_INPUT = 0, FROM_GET = $40, FROM_READ = $80 }

// Parses a file number and a comma, and selects that file for input.
At($b856)
openChannel:
    jsr byteExpression
    jsr expectComma
    stx channel
    jsr CHKIN
    jcs fileError
    rts

At($ea3e)
doGet: {
    jsr requireProgramMode
    cmp #'#'
    bne fill
    jsr nextChar
    jsr openChannel
fill:
    lda #0
    sta buffer+1
    ldx #<buffer+1
    ldy #>buffer+1
    lda #FROM_GET
    jsr fillVariables
    lda channel
    jne endChannel
    rts
}

// The debugger reads the key at $E127.
At($e124)
getKey:
    jsr GETIN
AssertAddress($e127)
    jcs fileError
    rts

At($ab3e)
doInputFile:
    jsr openChannel
    jsr doInput.prompted
    jmp endChannel

At($ad44)
doInput: {
    cmp #QUOTE
    bne prompted
    jsr quotedOperand
    lda #';'
    jsr expectCharacter
    jsr printString
prompted:
    jsr requireProgramMode
    ldx #','
    stx buffer-1
ask:
    jsr askForLine
    lda channel
    beq typed
    jsr READST
    and #2
    bne timedOut
    lda buffer
    beq ask
fill:
    lda #FROM_INPUT
    jmp fillVariables
timedOut:
    jsr endChannel
    jmp skipStatement
typed:
    // An empty line leaves the variables unchanged.
    lda buffer
    bne fill
    jmp skipStatement
}

At($bff0)
askForLine:
    lda channel
    bne !+
    lda #'?'
    jsr printChar
    jsr printSpace
!:  jmp readLine

At($b6a6)
doRead:
    ldx dataPointer
    ldy dataPointer+1
    lda #FROM_READ
// On entry X and Y point at the separator before the first item. While an item is parsed, `text` points into the items.
fillVariables: {
    sta inputKind
    stx inputPointer
    sty inputPointer+1
next:
    jsr findVariable
    sta target
    sty target+1
    CopyWord(text, savedText)
    CopyWord(inputPointer, text)
    jsr thisChar
    bne item
    jsr moreItems
item:
    jsr takeItem
    jsr thisChar
    beq taken
    cmp #','
    jne badItem
taken:
    CopyWord(text, inputPointer)
    CopyWord(savedText, text)
    jsr thisChar
    beq finished
    jsr expectComma
    jmp next
finished:
    lda inputKind
    bmi keep
    ldy #0
    lda (inputPointer),y
    beq done
    lda channel
    bne done
    LoadAY(extra)
    jmp printText
keep:
    CopyWord(inputPointer, dataPointer)
done:
    rts
extra:
    .text @"?EXTRA IGNORED\$0d\$00"
}

At($a381)
takeItem: {
    jsr nextChar
    bit isString
    bmi string
    jsr readNumber
    lda isInteger
    jmp assignNumber
string:
    bit inputKind
    bvs key
    cmp #QUOTE
    bne bare
    jsr quotedOperand
    jmp assignString
key:
    // Any character is accepted, including a space.
    ldx #0
    stx text
    txa
    beq scan
bare:
    ldx #':'
    lda #','
scan:
    stx delimiter
    sta delimiter+1
    lda text
    ldy text+1
    jsr makeString
    CopyWord(cursor, text)
    jmp assignString
}

// Points `text` at the byte before the next item.
At($b8bc)
moreItems: {
    bit inputKind
    bmi data
    bvs key
    lda channel
    bne ask
    lda #'?'
    jsr printChar
ask:
    jsr askForLine
buffered:
    stx text
    sty text+1
    rts
key:
    jsr getKey
    sta buffer
    ldx #<buffer-1
    ldy #>buffer-1
    bne buffered
skip:
    jsr skipStatement
data:
    ldy #0
    lda (text),y
    bne statement
    ldy #2
    lda (text),y
    beq none
    iny
    lda (text),y
    sta dataLine
    iny
    lda (text),y
    sta dataLine+1
    jsr skipY
statement:
    jsr nextChar
    cmp #token("DATA")
    bne skip
    rts
none:
    RaiseError(OUT_OF_DATA)
}

At($aada)
badItem: {
    bit inputKind
    bmi data
    bvs key
    lda channel
    beq again
    RaiseError(FILE_DATA)
again:
    LoadAY(redo)
    jsr printText
    CopyWord(stoppedText, text)
    rts
key:
    lda #$ff
    sta currentLine+1
    jmp syntaxError
data:
    CopyWord(dataLine, currentLine)
    jmp syntaxError
redo:
    .text @"?REDO FROM START\$0d\$00"
}
