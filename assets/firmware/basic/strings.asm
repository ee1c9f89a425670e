// Strings. A descriptor is a length and an address. The descriptors of intermediate results are on a stack with three
// entries.

At($ae11)
// Creates a string from the text at the address in A and Y, up to a zero byte or a quote.
makeLiteral:
    ldx #QUOTE
    stx delimiter
    stx delimiter+1
// Creates a string from the text at the address in A and Y, up to a zero byte or either `delimiter`. Sets `cursor` to
// the end, after any closing quote.
makeString: {
    sta source
    sta newAddress
    sta cursor
    sty source+1
    sty newAddress+1
    sty cursor+1
    ldy #$ff
scan:
    iny
    lda (source),y
    beq ended
    cmp delimiter
    beq ended
    cmp delimiter+1
    bne scan
ended:
    sty newLength
    cmp #QUOTE
    bne measured
    iny
measured:
    tya
    AddToWord(cursor)
    // Text in the input buffer or the zero page will be overwritten, so it is copied to the heap.
    lda source+1
    and #~(>buffer)
    bne pushTemporary
    lda newLength
    jsr allocate
    ldx source
    ldy source+1
    stx pointer
    sty pointer+1
    jsr append
}
// Pushes the new string on the descriptor stack, and makes it the result in FAC.
pushTemporary: {
    ldx nextTemporary
    cpx #temporaries+9
    beq full
    stx lastTemporary
    stx facDescriptor
    .for (var byte = 2; byte >= 0; byte--) {
        lda newLength+byte
        sta byte,x
    }
    .fill 3, INX
    stx nextTemporary
    ldx #0
    stx facDescriptor+1
    stx guard
    dex
    stx isString
    rts
full:
    RaiseError(TOO_COMPLEX)
}

// Copies A bytes from `pointer` to heapCursor, and advances heapCursor.
At($e6f9)
append: {
    tax
    beq done
    tay
copy:
    dey
    lda (pointer),y
    sta (heapCursor),y
    cpy #0
    bne copy
    txa
    AddToWord(heapCursor)
done:
    Delay(12)
    rts
}

// Reads the descriptor at the address in A and Y. Returns the length in A and the text's address in `pointer`. Sets Z
// if the length is 0.
At($f3f4)
openString:
    sta pointer2
    sty pointer2+1
    ldy #2
    lda (pointer2),y
    sta pointer+1
    dey
    lda (pointer2),y
    sta pointer
    dey
    lda (pointer2),y
    rts

At($b9ed)
releaseFacString:
    jsr requireString
    lda facDescriptor
    ldy facDescriptor+1
// Equivalent to openString, but also pops a temporary descriptor, and frees its text if that was the last allocation.
releaseString: {
    jsr openString
    tax
    jsr dropTemporary
    bne done
    lda pointer
    cmp heapBottom
    bne done
    lda pointer+1
    cmp heapBottom+1
    bne done
    txa
    AddToWord(heapBottom)
done:
    txa
    rts
}

// Pops the last temporary descriptor and sets Z, if pointer2 points at it.
dropTemporary:
    lda pointer2+1
    bne !+
    lda pointer2
    cmp lastTemporary
    bne !+
    sta nextTemporary
    sbc #3
    sta lastTemporary
    lda #0
!:  rts

// Assigns a string. Text in the program is shared and a temporary's text is moved. Only another variable's text is
// copied.
At($b3ed)
assignString: {
    lda target+1
    cmp #>zeroValue
    jeq setClock
    lda facDescriptor
    ldy facDescriptor+1
    jsr openString
    tax
    CompareWords(pointer, heapBottom)
    bcc take
    CompareWords(pointer2, variablesStart)
    bcc take
    txa
    jsr allocate
    lda facDescriptor
    ldy facDescriptor+1
    jsr openString
    jsr append
    LoadAY(newLength)
    sta pointer2
    sty pointer2+1
take:
    jsr dropTemporary
    ldy #2
copy:
    lda (pointer2),y
    sta (target),y
    dey
    bpl copy
    rts
}

// On entry `text` points at the plus sign. Afterwards evaluation of the expression continues.
At($ad06)
concatenate:
    PushWord(facDescriptor)
    jsr operand
    jsr requireJoinedString
    PullWord(descriptor)
    ldy #0
    lda (facDescriptor),y
    clc
    adc (descriptor),y
    jcs lengthError
    jsr allocate
    lda descriptor
    ldy descriptor+1
    jsr openString
    jsr append
    jsr releaseFacString
    jsr append
    lda descriptor
    ldy descriptor+1
    jsr releaseString
    jsr pushTemporary
    jmp evaluateAtLevel.operator

// In the original ROM, a minus sign after a string's plus sign discards a return address. The CPU then returns to the
// left descriptor as if it were code, and usually reaches a BRK: PRINT ""+-0 is a known way to reset the screen.
.const NEGATION_MARK = $5a
At($f720)
// Takes 50 cycles, and returns a value in Y that no other operand does.
markNegation:
    ldy #NEGATION_MARK
    .fill 18, NOP
    rts

requireJoinedString: {
    bit isString
    bmi done
    cpy #NEGATION_MARK
    jne typeError
    pla
    pla
done:
    rts
}

// Returns in A the sign of the comparison of FAC's string with the string at `descriptor`. Releases both.
At($a43d)
compareStrings: {
    jsr releaseFacString
    sta newLength
    CopyWord(pointer, newAddress)
    lda descriptor
    ldy descriptor+1
    jsr releaseString
    sta count
    ldy #$ff
next:
    iny
    cpy newLength
    beq lengths
    cpy count
    beq lengths
    lda (newAddress),y
    cmp (pointer),y
    beq next
    bne differs
lengths:
    lda newLength
    sec
    sbc count
    beq done
differs:
    lda #1
    bcs done
    lda #$ff
done:
    rts
}

// LEFT$, RIGHT$ or MID$, selected by the token in A.
At($a004)
sliceString: {
    .label start = delimiter
    .label requested = delimiter+1
    pha
    jsr nextChar
    jsr expectOpenParen
    jsr expression
    jsr expectComma
    jsr requireString
    PushWord(facDescriptor)
    jsr byteExpression
    txa
    pha
    tsx
    lda stack+4,x
    ldx #255
    cmp #token("MID$")
    bne closed
    jsr thisChar
    cmp #')'
    beq closed
    ReserveStack(1)
    jsr commaAndByte
    ReleaseStack(1)
closed:
    jsr expectCloseParen
    stx requested
    pla
    tax
    PullWord(descriptor)
    pla
    cmp #token("RIGHT$")
    beq right
    bcs middle
    stx requested
    lda #0
    beq from
right:
    stx requested
    lda (descriptor),y
    sbc requested
    bcs from
    lda #0
    beq from
middle:
    txa
    jeq quantityError
    sbc #1
from:
    sta start
    lda (descriptor),y
    sec
    sbc start
    bcs left
    tya
left:
    cmp requested
    bcc take
    lda requested
take:
    jsr allocate
    lda descriptor
    ldy descriptor+1
    jsr releaseString
    lda start
    AddToWord(pointer)
    lda newLength
    jsr append
    Delay(100)
    jmp pushTemporary
}

At($e687)
codeString:
    jsr toByte
    lda #1
    jsr allocate
    lda facLow
    ldy #0
    sta (newAddress),y
    jmp pushTemporary

numberString:
    ldy #0
    jsr numberToTextAtY
copyNumberText:
    LoadAY(numberText-1)
    jmp makeLiteral

At($e6a4)
stringLength:
    Delay(100)
    jsr releaseFacString
    tay
    jmp fromByte

firstCode:
    Delay(100)
    jsr releaseFacString
    jeq quantityError
    ldy #0
    lda (pointer),y
    tay
    jmp fromByte

// The byte after the string is temporarily replaced with zero while the string is parsed.
At($acc5)
stringValue: {
    jsr releaseFacString
    ldx #0
    stx isString
    tay
    jeq zeroFac
    CopyWord(text, cursor)
    CopyWord(pointer, text)
    CopyWord(pointer, descriptor)
    lda (descriptor),y
    pha
    txa
    sta (descriptor),y
    tya
    pha
    jsr thisChar
    jsr readNumber
    pla
    tay
    pla
    sta (descriptor),y
    CopyWord(cursor, text)
    rts
}
