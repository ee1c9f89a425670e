# tenliner: spectrum48 pur-80 structured
CONST sky_height=9

BORDER 1: PAPER 0: INK 7: CLS
PRINT AT 10,13;"HELLO!"
DO
  CALL draw_star
LOOP UNTIL INKEY$=" "

SUB draw_star
  colour=1+INT (RND*7)
  PRINT AT RND*sky_height,RND*31;INK colour;"*"
END SUB
