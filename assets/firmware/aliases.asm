// Entry points whose addresses hold other code. The emulator redirects a program's JMP, JSR or SYS from the first address
// of each pair to the second.

* = $1000 "aliases"
    // Statements.
    .word $a644, newProgram
    .word $a660, clearAll
    .word $a69c, doList
    .word $a831, doEnd
    .word $a8f8, skipStatement
    .word $aaa0, doPrint
    .word $aabc, doPrint.number
    .word $e168, doLoad
    .word $e200, commaAndByte
    .word $e206, returnIfStatementEnds
    // Printing.
    .word $ab3f, printBlank
    .word $ab45, printQuestionMark
    .word $bdd1, printMantissaWord
    .word $bdd7, printNumberAtY
    .word $bddf, numberToTextAtY
    // Strings and floats.
    .word $b475, allocateResult
    .word $b487, makeLiteral
    .word $bbca, storeTempFloatA
    .word $bbd7, storeTruncated
    .word $bc44, fromStoredMantissa
    .word $e0be, randomFromSeed.advance
    // The screen editor and the clock.
    .word $e891, finishWithNewLine
    .word $e968, openRow.fromRow
    .word $e9c8, copyToLine
    .word $ea01, clearRowStart
    .word $f142, onGetin.keyboard
    .word $f6dd, readTime
    // The targets of the vectors after POKE 768,145, POKE 775,191 and POKE 808,251.
    .word $e391, ready
    .word $bf1a, breakToPrompt
    .word $f6fb, tooManyFiles

Jump($f6e4, setTime)

// POKE 808,254 points the STOP vector here.
Entry($f6fe)
    ReturnFileError(FILE_OPEN)
tooManyFiles:
    ReturnFileError(TOO_MANY_FILES)

// Waits for about a millisecond. Preserves X, and copies it to A.
Entry($eeb3)
    txa
    Delay(923)
    rts

At($f780)
breakToPrompt:
    brk

// At the end of a statement, returns from the caller.
returnIfStatementEnds:
    jsr thisChar
    bne !+
    pla
    pla
!:  rts

printBlank:
    lda #SPACE
    jmp printChar

printQuestionMark:
    lda #'?'
    jmp printChar

// Prints the unsigned word at the top of FAC's mantissa.
printMantissaWord:
    lda fac+1
    ldx fac+2
    jmp printWord

// Allocates A bytes for a new string, and saves the current descriptor's address in `descriptor`.
allocateResult:
    ldy facDescriptor+1
    sty descriptor+1
    ldy facDescriptor
    sty descriptor
    jmp allocate

storeTempFloatA:
    ldx #tempFloatA
    jmp storeTempFloat

// Stores FAC without rounding at the address in X and Y.
storeTruncated:
    lsr guard
    jmp storeFac

// The stack holds A, X and Y, as printOnScreen pushes them.
finishWithNewLine:
    jsr newLine
    jmp finishPrinting

// Copies a row to `line`. The low byte of its address is in otherRow, and its entry of rowLinks is in A.
copyToLine:
    and #3
    tay
    ora #>colourRam
    sta otherColours+1
    tya
    ora screenPage
    sta otherRow+1
    lda otherRow
    sta otherColours
    jmp copyRow.toLine

// Clears the columns 0 to Y of row X.
clearRowStart:
    jsr pointAtRow
    jsr pointAtColours
    jmp blankCells
