// The keyword table, the tokeniser and LIST.

.const KEYWORDS = List().add("END", "FOR", "NEXT", "DATA", "INPUT#", "INPUT", "DIM", "READ", "LET", "GOTO", "RUN", "IF",
    "RESTORE", "GOSUB", "RETURN", "REM", "STOP", "ON", "WAIT", "LOAD", "SAVE", "VERIFY", "DEF", "POKE", "PRINT#", "PRINT",
    "CONT", "LIST", "CLR", "CMD", "SYS", "OPEN", "CLOSE", "GET", "NEW", "TAB(", "TO", "FN", "SPC(", "THEN", "NOT", "STEP",
    "+", "-", "*", "/", "^", "AND", "OR", ">", "=", "<", "SGN", "INT", "ABS", "USR", "FRE", "POS", "SQR", "RND", "LOG",
    "EXP", "COS", "SIN", "TAN", "ATN", "PEEK", "LEN", "STR$", "VAL", "ASC", "CHR$", "LEFT$", "RIGHT$", "MID$", "GO")

.function token(keyword) {
    .for (var index = 0; index < KEYWORDS.size(); index++) {
        .if (KEYWORDS.get(index) == keyword) .return $80 + index
    }
}

.const TOKEN_PLUS = token("+")
.const TOKEN_MINUS = token("-")
.const TOKEN_PI = $ff

At($a09e)
keywords:
    .for (var index = 0; index < KEYWORDS.size(); index++) TerminatedText(KEYWORDS.get(index))
    .byte 0

// Tokenises `buffer` in place, starting at `text`. Returns `text` pointing before the buffer, and the length plus 5 in
// Y.
Entry($a579)
tokenise:
    jmp (tokeniseVector)
FallThroughEntry($a57c)
onTokenise: {
    .label written = cursor
    ldx text
    lda #0
    sta written
    sta flag
next:
    lda buffer,x
    beq end
    bpl plain
    cmp #TOKEN_PI
    beq keep
    inx
    bne next
plain:
    cmp #QUOTE
    beq quoted
    cmp #':'
    beq colon
    bit flag
    bmi keep
    cmp #SPACE
    beq keep
    cmp #'?'
    beq print
    cmp #'0'
    bcc lookUp
    cmp #'<'
    bcc keep
lookUp:
    jsr matchKeyword
    cmp #token("REM")
    beq remark
    cmp #token("DATA")
    bne keep
    sta flag
    beq keep
colon:
    lsr flag
    bpl keep
print:
    lda #token("PRINT")
keep:
    jsr put
    bne next
remark:
    jsr put
    lda buffer,x
    bne remark
    beq end
quoted:
    jsr put
    lda buffer,x
    beq end
    cmp #QUOTE
    bne quoted
    beq keep
end:
    ldy written
    sta buffer,y
    // A zero link after the line ends a direct command.
    sta buffer+2,y
    .fill 5, INY
    lda #<buffer-1
    sta text
    lda #>buffer-1
    sta text+1
    rts
put:
    ldy written
    sta buffer,y
    inc written
    inx
    rts
}

// Returns the token for the keyword at buffer+X, with X at its last character. If there is no keyword, returns the
// character at buffer+X. A shifted letter abbreviates a keyword.
At($bc9e)
matchKeyword: {
    stx text
    lda #$80
    sta count
    ldy #0
compare:
    lda buffer,x
    eor keywords,y
    bne differs
    inx
    iny
    bne compare
differs:
    cmp #$80
    beq matched
    ldx text
skip:
    iny
    lda keywords-1,y
    bpl skip
    inc count
    lda keywords,y
    bne compare
    lda buffer,x
    rts
matched:
    lda count
    rts
}

At($b110)
doList: {
    bcc from
    beq from
    cmp #TOKEN_MINUS
    bne wrong
from:
    jsr thisChar
    jsr readLineNumber
    jsr findLine
    jsr thisChar
    beq ranged
    cmp #TOKEN_MINUS
    bne wrong
    jsr nextChar
    jsr readLineNumber
    beq ranged
wrong:
    jmp syntaxError
ranged:
    pla
    pla
    lda integer
    ora integer+1
    bne line
    dec integer
    dec integer+1
line:
    ldy #1
    sty flag
    lda (found),y
    beq done
    jsr checkStop
    jsr printNewLine
    ldy #2
    lda (found),y
    tax
    lda integer
    cmp (found),y
    iny
    lda integer+1
    sbc (found),y
    bcc done
    lda (found),y
    jsr printWord
    ldy #3
    lda #SPACE
print:
    jsr printChar
    cmp #QUOTE
    bne next
    lda flag
    eor #$80
    sta flag
next:
    iny
    beq done
    lda (found),y
    beq follow
    jmp (listVector)
follow:
    tay
    lda (found),y
    tax
    iny
    lda (found),y
    sta found+1
    stx found
    jmp line
done:
    jmp endProgram
}

// Lists the byte in A, which is at `found` + Y.
Entry($a71a)
onList: {
    bpl plain
    cmp #TOKEN_PI
    beq plain
    bit flag
    bpl keyword
plain:
    jmp doList.print
keyword:
    sty target
    ldy #0
    and #$7f
    tax
    beq letter
skip:
    lda keywords,y
    iny
    asl
    bcc skip
    dex
    bne skip
letter:
    lda keywords,y
    bmi last
    jsr printChar
    iny
    bne letter
last:
    and #$7f
    ldy target
    jmp doList.print
}
