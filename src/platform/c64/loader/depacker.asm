// Unpacks ZX0 data without using the zero page. X and Y hold a count, low byte first.

literals:       jsr read_number
copy_literal:   jsr read_byte
                jsr write_byte
                bne copy_literal
                asl bits                // A flag never falls on the first bit of a byte.
                bcs new_distance
                jsr read_number
copy_match:     lda write_byte + 1
                clc
                adc distance_low: #$ff  // The distance is kept negated.
                sta match + 1
                lda write_byte + 2
                adc distance_high: #$ff
                sta match + 2
match:          lda $ffff
                jsr write_byte
                bne copy_match
                asl bits
                bcc literals
new_distance:   jsr read_number
                txa
                beq done                // 256 ends the data.
                eor #$ff
                adc #0
                sec
                ror
                sta distance_high
                jsr read_byte
                ror                     // Its last bit is the first of the length.
                sta distance_low
                ldx #1
                jsr test_end            // Y is still 0.
                inx
                bne copy_match
                iny
                bne copy_match

// Reads an interlaced Elias gamma code, and returns with the carry set.
read_number:    ldx #1
                ldy #0
next_bit:       asl bits
                bne test_end
                jsr read_byte
                rol
                sta bits
test_end:       bcs return
                asl bits
                txa
                rol
                tax
                tya
                rol
                tay
                bcc next_bit

// Preserves the carry.
read_byte:      lda data
                inc read_byte + 1
                bne return
                inc read_byte + 2
return:         rts

// Sets Z once the count is 0.
write_byte:     sta destination
                inc write_byte + 1
                bne count_byte
                inc write_byte + 2
count_byte:     txa
                bne count_low
                dey
count_low:      dex
                bne return
                tya
                rts

bits:           .byte $80
done:
