// Error reporting, and the other returns to the READY prompt.

.enum { NEXT_WITHOUT_FOR = 10, SYNTAX = 11, RETURN_WITHOUT_GOSUB = 12, OUT_OF_DATA = 13, ILLEGAL_QUANTITY = 14,
    OVERFLOW = 15, OUT_OF_MEMORY = 16, UNDEFINED_STATEMENT = 17, BAD_SUBSCRIPT = 18, REDIMMED_ARRAY = 19,
    DIVISION_BY_ZERO = 20, ILLEGAL_DIRECT = 21, TYPE_MISMATCH = 22, STRING_TOO_LONG = 23, FILE_DATA = 24,
    TOO_COMPLEX = 25, CANT_CONTINUE = 26, UNDEFINED_FUNCTION = 27, VERIFY_FAILED = 28, LOAD_FAILED = 29, BREAK = 30 }

.const MESSAGES = List().add("TOO MANY FILES", "FILE OPEN", "FILE NOT OPEN", "FILE NOT FOUND", "DEVICE NOT PRESENT",
    "NOT INPUT FILE", "NOT OUTPUT FILE", "MISSING FILE NAME", "ILLEGAL DEVICE NUMBER", "NEXT WITHOUT FOR", "SYNTAX",
    "RETURN WITHOUT GOSUB", "OUT OF DATA", "ILLEGAL QUANTITY", "OVERFLOW", "OUT OF MEMORY", "UNDEF'D STATEMENT",
    "BAD SUBSCRIPT", "REDIM'D ARRAY", "DIVISION BY ZERO", "ILLEGAL DIRECT", "TYPE MISMATCH", "STRING TOO LONG", "FILE DATA",
    "FORMULA TOO COMPLEX", "CAN'T CONTINUE", "UNDEF'D FUNCTION", "VERIFY", "LOAD", "BREAK")

At($a19e)
messages:
    .for (var index = 0; index < MESSAGES.size(); index++) {
        .byte MESSAGES.get(index).size()
        .text MESSAGES.get(index)
    }

.macro RaiseError(number) {
    ldx #number
    jmp (errorVector)
}

At($e159)
syntaxError: RaiseError(SYNTAX)
quantityError: RaiseError(ILLEGAL_QUANTITY)
overflowError: RaiseError(OVERFLOW)
divisionError: RaiseError(DIVISION_BY_ZERO)
memoryError: RaiseError(OUT_OF_MEMORY)
typeError: RaiseError(TYPE_MISMATCH)
lengthError: RaiseError(STRING_TOO_LONG)
subscriptError: RaiseError(BAD_SUBSCRIPT)
endProgram: RaiseError($80)
// A holds the KERNAL's error number; 0 means that STOP was pressed.
fileError:
    tax
    jne raise
    RaiseError(BREAK)

Entry($a437)
raise:
    jmp (errorVector)

// X holds the error number; 128 or more means no error.
Entry($e38b)
onError:
    txa
    jmi ready
    jmp reportError

Entry($a43a)
    jmp reportError
At($b24b)
reportError: {
    txa
    pha
    jsr CLRCHN
    lda #0
    sta channel
    jsr printNewLine
    lda #'?'
    jsr printChar
    LoadAY(messages)
    sta pointer
    sty pointer+1
    pla
    tax
    ldy #0
find:
    lda (pointer),y
    pha
    IncWord(pointer)
    pla
    dex
    beq print
    AddToWord(pointer)
    jmp find
print:
    jsr printBytes
    jsr resetStack
    LoadAY(error)
// Prints the text at the address in A and Y, followed by the current line number unless in direct mode.
printTextAndLine:
    jsr printText
    ldx currentLine+1
    inx
    beq done
    LoadAY(in)
    jsr printText
    lda currentLine+1
    ldx currentLine
    jsr printWord
done:
    jmp ready
error:
    .text @"  ERROR\$00"
stopped:
    .text @"\$0d\$0aBREAK\$00"
in:
    .text @" IN \$00"
}

Entry($a474)
ready:
    LoadAY(readyText)
    jsr printText
FallThroughEntry($a47b)
    lda #$80
    jsr SETMSG
FallThroughEntry($a480)
mainLoop:
    jmp (mainLoopVector)
FallThroughEntry($a483)
onMainLoop:
    jmp takeLine

// A program that autostarts through the CHROUT vector expects this address in `pointer`.
At($a376)
readyText:
    .text @"\$0d\$0aREADY.\$0d\$0a\$00"

// Raises OUT OF MEMORY unless the stack pointer is above A.
At($a093)
requireStackSpace:
    sta pointer
    tsx
    cpx pointer
    jcc memoryError
    rts

At($bc2e)
requireProgramMode:
    ldx currentLine+1
    inx
    beq !+
    rts
!:  RaiseError(ILLEGAL_DIRECT)
