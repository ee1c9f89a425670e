// Code placement and shared macros. Every block has a fixed address, and code must not fall through the end of one.
// Save states hold return addresses, and a branch across a page costs a cycle, so a block must never move.

// Starts a block at `address`.
.macro At(address) {
    * = address "fixed"
}

// Starts a block at `address`, and registers `address` as an entry point that programs may jump to.
.macro Entry(address) {
    * = address "entry"
}

// Asserts that the preceding code ends at `address`, so that it falls through to there.
.macro AssertAddress(address) {
    .errorif * != address, "this is at $" + toHexString(*) + ", not $" + toHexString(address)
}

.macro FallThroughEntry(address) {
    AssertAddress(address)
    Entry(address)
}

// Delay(cycles) uses `cycles` cycles and changes no register or flag. BASIC games depend on the interpreter's speed, so
// each code path is delayed to the duration measured on the original ROMs.
.const MAX_DELAY = 100
.macro Delay(cycles) {
    .if (cycles > MAX_DELAY) {
        jsr delayCycles
        Delay(cycles - MAX_DELAY)
    } else .if (cycles >= 12) {
        jsr delayCycles + floor((MAX_DELAY - cycles) / 2)
    } else {
        .fill floor(cycles / 2), NOP
    }
}

// Push and pull `bytes` bytes, so that a program that leaks GOSUB frames overflows the stack at the same point as on
// the original ROMs. ReleaseStack changes A.
.macro ReserveStack(bytes) {
    .fill bytes, PHA
}

.macro ReleaseStack(bytes) {
    .fill bytes, PLA
}

At($ed0f)
delayCycles:
    .fill (MAX_DELAY - 12) / 2, NOP
    rts

// Conditional jumps with unlimited range.
.pseudocommand jeq target { bne *+5; jmp target }
.pseudocommand jne target { beq *+5; jmp target }
.pseudocommand jcc target { bcs *+5; jmp target }
.pseudocommand jcs target { bcc *+5; jmp target }
.pseudocommand jmi target { bpl *+5; jmp target }
.pseudocommand jpl target { bmi *+5; jmp target }

// Loads `address` into A (low byte) and Y (high byte), the convention of most routines.
.macro LoadAY(address) {
    lda #<address
    ldy #>address
}

.macro CopyWord(from, to) {
    lda from
    sta to
    lda from+1
    sta to+1
}

.macro IncWord(word) {
    inc word
    bne done
    inc word+1
done:
}

.macro DecWord(word) {
    lda word
    bne low
    dec word+1
low:
    dec word
}

// Adds A to the 16-bit value at `word`.
.macro AddToWord(word) {
    clc
    adc word
    sta word
    bcc done
    inc word+1
done:
}

// Sets the carry flag if the word at `first` is greater than or equal to the word at `second`.
.macro CompareWords(first, second) {
    lda first
    cmp second
    lda first+1
    sbc second+1
}

.macro PushWord(word) {
    lda word+1
    pha
    lda word
    pha
}

.macro PullWord(word) {
    pla
    sta word
    pla
    sta word+1
}

// Emits `text` with bit 7 set in its last character.
.macro TerminatedText(text) {
    .text text.substring(0, text.size() - 1)
    .byte text.charAt(text.size() - 1) + $80
}
