; Unpacks ZX0 data from HL to DE. A holds the bits that remain of a byte, and BC a count.

                ld a,$80
literals:       call read_number
                ldir
                add a,a                 ; A flag never falls on the first bit of a byte.
                jr c,new_distance
                call read_number
copy_match:     push hl
distance:       ld hl,-1
                add hl,de
                ldir
                pop hl
                add a,a
                jr nc,literals
new_distance:   call read_number
                ld b,a
                xor a
                sub c                   ; The carry becomes the sign of the negated distance.
                jr z,done               ; 256 ends the data.
                rra
                ld (distance+2),a
                ld a,(hl)
                inc hl
                rra                     ; Its last bit is the first of the length.
                ld (distance+1),a
                ld a,b
                ld bc,1
                call test_end
                inc bc
                jr copy_match

; Reads an interlaced Elias gamma code.
read_number:    ld bc,1
next_bit:       add a,a
                jr nz,test_end
                ld a,(hl)
                inc hl
                rla
test_end:       ret c
                add a,a
                rl c
                rl b
                jr next_bit
done:
