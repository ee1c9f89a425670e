//! The addresses of the system variables, by their names in the manual.

pub const BANKM: u16 = 23388;
pub const KSTATE: u16 = 23552;
pub const LAST_K: u16 = 23560;
pub const DEFADD: u16 = 23563;
pub const CHARS: u16 = 23606;
pub const ERR_NR: u16 = 23610;
pub const FLAGS: u16 = 23611;
pub const ERR_SP: u16 = 23613;
pub const NEWPPC: u16 = 23618;
pub const NSPPC: u16 = 23620;
pub const PPC: u16 = 23621;
pub const SUBPPC: u16 = 23623;
pub const BORDCR: u16 = 23624;
pub const VARS: u16 = 23627;
pub const PROG: u16 = 23635;
pub const NXTLIN: u16 = 23637;
pub const DATADD: u16 = 23639;
pub const E_LINE: u16 = 23641;
pub const CH_ADD: u16 = 23645;
pub const WORKSP: u16 = 23649;
pub const STKBOT: u16 = 23651;
pub const STKEND: u16 = 23653;
pub const MEM: u16 = 23656;
pub const SEED: u16 = 23670;
pub const FRAMES: u16 = 23672;
pub const UDG: u16 = 23675;
pub const S_POSN: u16 = 23688;
pub const ATTR_P: u16 = 23693;
pub const ATTR_T: u16 = 23695;
pub const MEMBOT: u16 = 23698;
pub const RAMTOP: u16 = 23730;
/// Only on the +2A and +3: the copy of port $1FFD, and the default drives.
pub const BANK678: u16 = 23399;
pub const LODDRV: u16 = 23417;
pub const SAVDRV: u16 = 23418;
/// Only on the 2068: the address above the machine stack.
pub const MSTBOT: u16 = 23744;
