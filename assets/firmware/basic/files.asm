// LOAD, SAVE, VERIFY, OPEN and CLOSE.

At($a74c)
doVerify:
    lda #1
    .byte BIT_ABS
// Programs that load over the stack expect this KERNAL call to be one subroutine level below the statement loop.
doLoad: {
    lda #0
    sta verifying
    jsr loadArguments
    lda verifying
    ldx programStart
    ldy programStart+1
    jsr LOAD
    jcs fileError
    jsr READST
    lsr verifying
    bcs verified
    and #$bf
    beq loaded
    RaiseError(LOAD_FAILED)
loaded:
    lda text+1
    cmp #>buffer
    bne chain
    sty variablesStart+1
    stx variablesStart
    LoadAY(readyText)
    jsr printText
    jmp restartEditing
// A LOAD inside a program starts the new program and preserves the variables.
chain:
    jsr rewind
    jsr relink
    jmp restoreAndResetStack
verified:
    and #$10
    beq same
    RaiseError(VERIFY_FAILED)
same:
    // The original ROM tests the wrong byte of `text` for direct mode, so a program almost always prints OK.
    lda text
    cmp #>buffer
    beq done
    LoadAY(ok)
    jmp printText
done:
    rts
ok:
    .text @"\$0dOK\$0d\$00"
}

At($b99e)
doSave:
    jsr loadArguments
    lda #programStart
    ldx variablesStart
    ldy variablesStart+1
    jsr SAVE
    jcs fileError
    rts

doOpen:
    jsr openArguments
    jsr OPEN
    jcs fileError
    lda #-2
    bne moveTop

doClose:
    jsr openArguments
    // `device` is set only if the file is open.
    lda #0
    sta device
    lda fileNumber
    jsr CLOSE
    jcs fileError
    lda #2
// Moves the top of memory by A pages, which clears the variables. An RS-232 file uses two pages there for its buffers.
moveTop:
    ldx device
    cpx #RS232_DEVICE
    bne notRs232
    clc
    adc ramTop+1
    sta ramTop+1
    sta memoryTop+1
    jsr clearVariables
    jmp restoreAndResetStack
notRs232:
    rts

// Parses ["name" [, device [, secondary]]].
Entry($e1d4)
    jmp loadArguments
At($bdab)
loadArguments: {
    ldx #0
    stx nameLength
    stx fileNumber
    stx secondary
    inx
    stx device
    jsr thisChar
    beq done
    jsr nameArgument
    beq done
    jsr commaAndByte
    stx device
    beq done
    jsr commaAndByte
    stx secondary
done:
    rts
}

// Parses file [, device [, secondary [, "name"]]].
At($e425)
openArguments: {
    ldx #0
    stx nameLength
    stx secondary
    inx
    stx device
    jsr byteExpression
    stx fileNumber
    beq done
    jsr commaAndByte
    stx device
    cpx #3
    bcc defaulted
    dec secondary
defaulted:
    jsr thisChar
    beq done
    jsr commaAndByte
    stx secondary
    beq done
    jsr expectComma
    jmp nameArgument
done:
    rts
}

At($aee1)
nameArgument:
    jsr expression
    jsr releaseFacString
    ldx pointer
    ldy pointer+1
    jsr SETNAM
    jmp thisChar
