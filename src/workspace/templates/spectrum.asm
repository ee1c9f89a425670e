; tenliner: spectrum48 256
        device zxspectrum48
        org 32768

BORDER  equ 254

start:  xor a
.loop:  out (BORDER),a
        inc a
        and 7
        jr .loop

        end start
