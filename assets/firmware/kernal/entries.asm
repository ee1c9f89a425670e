// The KERNAL's jump table, and the routines that only get or set a value.

At($e498)
setMessages:
    sta messageMode
readStatus:
    lda status
    rts

setTimeout:
    sta serialTimeout
    rts

setFile:
    sty secondary
    stx device
    sta fileNumber
    rts

setName:
    sty fileName+1
    stx fileName
    sta nameLength
    rts

screenSize:
    ldy #ROWS
    ldx #COLUMNS
    rts

chipBase:
    ldy #>cia1
    ldx #<cia1
    rts

// With the carry set, reads the word at `address` into X and Y. With the carry clear, writes it.
.macro Limit(address) {
    bcc set
    ldy address+1
    ldx address
set:
    sty address+1
    stx address
    rts
}

At($f5be)
topOfMemory: Limit(ramTop)
bottomOfMemory: Limit(ramBottom)

Jump($fdf9, setName)
Jump($fe00, setFile)

// The number of the KERNAL revision whose behaviour this firmware matches.
At($ff80)
    .byte 3

FallThroughEntry($ff81); CINT:   jmp setUpVideo
FallThroughEntry($ff84); IOINIT: jmp setUpChips
FallThroughEntry($ff87); RAMTAS: jmp setUpMemory
FallThroughEntry($ff8a); RESTOR: jmp restoreVectors
FallThroughEntry($ff8d); VECTOR: jmp moveVectors
FallThroughEntry($ff90); SETMSG: jmp setMessages
FallThroughEntry($ff93); SECOND: jmp afterListen
FallThroughEntry($ff96); TKSA:   jmp afterTalk
FallThroughEntry($ff99); MEMTOP: jmp topOfMemory
FallThroughEntry($ff9c); MEMBOT: jmp bottomOfMemory
FallThroughEntry($ff9f); SCNKEY: jmp scanKeys
FallThroughEntry($ffa2); SETTMO: jmp setTimeout
FallThroughEntry($ffa5); ACPTR:  jmp receiveByte
FallThroughEntry($ffa8); CIOUT:  jmp sendByte
FallThroughEntry($ffab); UNTLK:  jmp untalk
FallThroughEntry($ffae); UNLSN:  jmp unlisten
FallThroughEntry($ffb1); LISTEN: jmp listen
FallThroughEntry($ffb4); TALK:   jmp talk
FallThroughEntry($ffb7); READST: jmp readStatus
FallThroughEntry($ffba); SETLFS: jmp setFile
FallThroughEntry($ffbd); SETNAM: jmp setName
FallThroughEntry($ffc0); OPEN:   jmp (openVector)
FallThroughEntry($ffc3); CLOSE:  jmp (closeVector)
FallThroughEntry($ffc6); CHKIN:  jmp (chkinVector)
FallThroughEntry($ffc9); CHKOUT: jmp (chkoutVector)
FallThroughEntry($ffcc); CLRCHN: jmp (clrchnVector)
FallThroughEntry($ffcf); CHRIN:  jmp (chrinVector)
FallThroughEntry($ffd2); CHROUT: jmp (chroutVector)
FallThroughEntry($ffd5); LOAD:   jmp loadFile
FallThroughEntry($ffd8); SAVE:   jmp saveFile
FallThroughEntry($ffdb); SETTIM: jmp setTime
FallThroughEntry($ffde); RDTIM:  jmp readTime
FallThroughEntry($ffe1); STOP:   jmp (stopVector)
FallThroughEntry($ffe4); GETIN:  jmp (getinVector)
FallThroughEntry($ffe7); CLALL:  jmp (clallVector)
FallThroughEntry($ffea); UDTIM:  jmp tick
FallThroughEntry($ffed); SCREEN: jmp screenSize
FallThroughEntry($fff0); PLOT:   jmp plot
FallThroughEntry($fff3); IOBASE: jmp chipBase

At($fffa)
    .word nmi, reset, irq
