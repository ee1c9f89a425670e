# tenliner: c64 pur-80 structured
const screen=1024, colours=55296

poke 53280,0: poke 53281,0
print "{clr}{wht}hello!"
do
  call draw_star
  get key$
loop until key$=" "

sub draw_star
  cell=80+rnd(1)*920
  poke screen+cell,42: poke colours+cell,rnd(1)*16
end sub
