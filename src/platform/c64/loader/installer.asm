// Copies the segments that end at `installer` to their addresses, last byte first, and runs the BASIC program.
// Each row of `table` has the address after a segment, its length modulo 256, and the number of pages that it touches.

                * = installer
                ldx #end - relocated
relocate:       lda relocated - 1,x
                sta.abs $00ff,x
                dex
                bne relocate
                jmp next_segment
relocated:
.pseudopc $0100 {
next_segment:   sei
                lda #$34                // RAM everywhere
                sta 1
                lda table,x
                sta store + 1
                lda table + 1,x
                sta store + 2
                ldy table + 2,x
next_byte:      lda load + 1
                bne load_low
                dec load + 2
load_low:       dec load + 1
                lda store + 1
                bne store_low
                dec store + 2
store_low:      dec store + 1
load:           lda installer
store:          sta $ffff
                dey
                bne next_byte
                dec table + 3,x
                bne next_byte
                inx
                inx
                inx
                inx
                cpx #4 * segment_count
                bne next_segment
                lda #$37
                sta 1
                cli
                lda #<variables_start
                sta $2d
                lda #>variables_start
                sta $2e
                lda #<memory_end
                sta $37
                lda #>memory_end
                sta $38
                jsr $a659               // CLR, and rewind the text pointer
                jmp $a7ae               // The interpreter's loop
table:          .fill table_bytes.size(), table_bytes.get(i)
}
end:
