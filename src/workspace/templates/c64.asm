// tenliner: c64 256
BasicUpstart2(start)

start:  lda $d012       // the raster line
        sta $d020       // becomes the border's colour
        jmp start
