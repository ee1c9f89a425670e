// tenliner: c64 256
// LOAD"*",8,1 overwrites the output vector, so printing READY. starts the program. It needs no BASIC line.
// CHROUT cannot be used: call $f1ca in its place. The file's last bytes lie in screen memory, from $0400.
        * = $0326
        .word start     // CHROUT
        .word $f6ed     // STOP, which LOAD calls for each byte

start:  lda $d012
        sta $d020
        jmp start
