// Variable names and scalar variables. Each has seven bytes: a two-byte name, whose top bits encode the type, and a
// five-byte value.

.const VARIABLE_SIZE = 7

// Clears the carry if A is a letter. Preserves A.
.macro TestLetter() {
    cmp #'A'
    bcc other
    cmp #'Z'+1
    .byte BIT_ZP
other:
    sec
}

// Parses a name and any subscripts. Returns the address of the value in A and Y, and in `variable`.
At($bcf6)
findVariable:
    lda #$80
// With A = 0, a variable that does not exist is not created, and reads as `zeroValue`.
findVariableWithMode:
    sta creating
    lda #0
    sta name
// On entry `name` holds the type bit for the first byte of the name.
findMarked:
    lda #0
findToDeclare: {
    sta declaring
    jsr thisChar
    TestLetter()
    bcs wrong
    ora name
    sta name
    ldx #0
    stx isString
    stx isInteger
    jsr nextChar
    bcc second
    TestLetter()
    bcs suffix
second:
    tax
skip:
    jsr nextChar
    bcc skip
    Delay(12)
    TestLetter()
    bcc skip
suffix:
    cmp #'$'
    beq string
    cmp #'%'
    bne named
    lda scalarOnly
    bne wrong
    lda #$80
    sta isInteger
    ora name
    sta name
    bne marked
wrong:
    jmp syntaxError
string:
    dec isString
marked:
    txa
    ora #$80
    tax
    jsr nextChar
named:
    stx name+1
    ldy scalarOnly
    bne plain
    cmp #'('
    jeq findElement
plain:
    Delay(40)
    ldy #0
    sty scalarOnly
    lda variablesStart
    ldx variablesStart+1
page:
    stx found+1
entry:
    sta found
    cpx arraysStart+1
    bne compare
    cmp arraysStart
    jeq missingVariable
compare:
    lda (found),y
    cmp name
    bne advanceToNext
    iny
    lda (found),y
    dey
    cmp name+1
    beq valueOfFound
advanceToNext:
    lda found
    clc
    adc #VARIABLE_SIZE
    bcc entry
    inx
    bcs page
}
valueOfFound:
    ldy found+1
    lda found
    clc
    adc #2
    bcc isVariable
    iny
isVariable:
    sta variable
    sty variable+1
    rts

// Sets Z if `name` holds the bytes `first` and `second`.
.macro IsName(first, second) {
    lda name
    cmp #first
    bne done
    lda name+1
    cmp #second
done:
}

At($b64b)
missingVariable: {
    bit creating
    bpl absent
    IsName('T', 'I' + $80)
    beq absent
    IsName('T', 'I')
    beq reserved
    IsName('S', 'T')
    beq reserved
    lda #VARIABLE_SIZE
    jsr openGap
    lda #VARIABLE_SIZE
    AddToWord(arraysStart)
    ldy #VARIABLE_SIZE-1
    lda #0
clear:
    sta (found),y
    dey
    bne clear
    lda name
    sta (found),y
    iny
    lda name+1
    sta (found),y
    jmp valueOfFound
absent:
    LoadAY(zeroValue)
    rts
reserved:
    jmp syntaxError
}

// The value of an undefined variable: zero, or an empty string. No variable has an address this high.
At($bf13)
zeroValue:
    .fill 5, 0

At($b1c2)
variableOperand: {
    lda #0
    jsr findVariableWithMode
    sta facDescriptor
    sty facDescriptor+1
    cpy #>zeroValue
    beq special
ordinary:
    bit isString
    bmi string
    bit isInteger
    jpl loadFac
    ldy #1
    lda (facDescriptor),y
    tax
    dey
    lda (facDescriptor),y
    pha
    txa
    tay
    pla
    jmp fromSignedWord
string:
    lda #0
    sta guard
    rts
special:
    IsName('T', 'I')
    beq ticks
    IsName('T', 'I' + $80)
    beq time
    IsName('S', 'T')
    beq state
    lda facDescriptor
    jmp ordinary
state:
    jsr READST
    jmp fromSignedByte
ticks:
    jsr readClock
    lda #$a0
    sta fac
    jmp normalise
time:
    jsr readClock
    sty decimals
    ldx #CLOCK_WEIGHTS
    lda #6
    jsr writeDigits
    jsr endText
    Delay(500)
    jmp copyNumberText
}

// Reads the jiffy clock into FAC's mantissa, and returns with Y = 0. The debugger replaces the value at $AF87.
At($af84)
readClock:
    jsr RDTIM
AssertAddress($af87)
    sta fac+4
    stx fac+3
    sty fac+2
    ldy #0
    sty fac+1
    sty guard
    sty facSign
    rts

// Assigns TI$ = "HHMMSS". Each digit is multiplied by its weight, without a range check.
At($ac41)
setClock: {
    jsr releaseFacString
    cmp #6
    bne wrong
    ldy #0
    sty product
    sty product+1
    sty product+2
digit:
    lda (pointer),y
    sec
    sbc #'0'
    bcc wrong
    tax
    beq next
add:
    clc
    .for (var byte = 0; byte < 3; byte++) {
        lda product+byte
        adc weights+byte*WEIGHTS.size()+CLOCK_WEIGHTS,y
        sta product+byte
    }
    dex
    bne add
next:
    iny
    cpy #6
    bne digit
    lda product
    ldx product+1
    ldy product+2
    jmp SETTIM
wrong:
    jmp quantityError
}
