// tenliner: c64 256
// LOAD"*",8,1 overwrites its own return address, and returns into the program. It needs no BASIC line.
// From $0259 the file overwrites the KERNAL's tables and variables, so do without its routines and its interrupt.
        * = $01f8
        .word start - 1

start:  sei
loop:   lda $d012
        sta $d020
        jmp loop
