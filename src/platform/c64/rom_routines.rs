//! The customary names of the BASIC and KERNAL routines, in addition to those of the reference table.

/// Sorted by address.
#[rustfmt::skip]
pub const ROM_ROUTINES: &[(u16, &str)] = &[
    (0xA437, "ERROR"), (0xA474, "READY"), (0xA480, "MAIN"), (0xA533, "LINKPRG"), (0xA560, "INLIN"), (0xA579, "CRUNCH"),
    (0xA613, "FNDLIN"), (0xA644, "SCRTCH"), (0xA659, "RUNC"), (0xA68E, "STXPT"), (0xA7AE, "NEWSTT"), (0xA7E4, "GONE"),
    (0xA871, "RUN"), (0xA8A0, "GOTO"), (0xA96B, "LINGET"), (0xAAD7, "CRDO"), (0xAB1E, "STROUT"), (0xAD8A, "FRMNUM"),
    (0xAD9E, "FRMEVL"), (0xAEFD, "CHKCOM"), (0xAF08, "SNERR"), (0xB08B, "PTRGET"), (0xB1AA, "FACINX"),
    (0xB1BF, "AYINT"), (0xB391, "GIVAYF"), (0xB3A2, "SNGFLT"), (0xB526, "GARBAG"), (0xB6A3, "FRESTR"),
    (0xB79E, "GETBYT"), (0xB7EB, "GETNUM"), (0xB7F7, "GETADR"), (0xB850, "FSUB"), (0xB867, "FADD"), (0xB9EA, "LOG"),
    (0xBA28, "FMULT"), (0xBA8C, "CONUPK"), (0xBAE2, "MUL10"), (0xBAFE, "DIV10"), (0xBB0F, "FDIV"), (0xBBA2, "MOVFM"),
    (0xBBD4, "MOVMF"), (0xBBFC, "MOVFA"), (0xBC0C, "MOVAF"), (0xBC2B, "SIGN"), (0xBC58, "ABS"), (0xBC5B, "FCOMP"),
    (0xBC9B, "QINT"), (0xBCCC, "INT"), (0xBCF3, "FIN"), (0xBDDD, "FOUT"), (0xBF71, "SQR"), (0xBF7B, "FPWRT"),
    (0xBFB4, "NEGOP"), (0xBFED, "EXP"), (0xE097, "RND"), (0xE264, "COS"), (0xE26B, "SIN"), (0xE2B4, "TAN"),
    (0xE30E, "ATN"), (0xE37B, "WARMST"), (0xE394, "COLDST"), (0xE3BF, "INITCZ"), (0xE453, "INITV"), (0xE518, "SCINIT"),
    (0xE566, "HOME"), (0xE56C, "STUPT"), (0xE5A0, "VICINIT"), (0xE5B4, "LP2"), (0xE716, "PRT"), (0xE9FF, "CLRLN"),
    (0xEA24, "SCOLOR"), (0xEA7E, "IRQACK"), (0xEA87, "KEYSCAN"), (0xFCE2, "RESET"), (0xFD15, "RESTORE"),
    (0xFDA3, "IOSETUP"), (0xFE43, "NMI"), (0xFE47, "NMIDEF"), (0xFE66, "BRKDEF"), (0xFEBC, "NMIEND"), (0xFF48, "PULS"),
    (0xFF81, "CINT"), (0xFF84, "IOINIT"), (0xFF87, "RAMTAS"), (0xFF8A, "RESTOR"), (0xFF8D, "VECTOR"),
    (0xFF90, "SETMSG"), (0xFF93, "SECOND"), (0xFF96, "TKSA"), (0xFF99, "MEMTOP"), (0xFF9C, "MEMBOT"),
    (0xFF9F, "SCNKEY"), (0xFFA2, "SETTMO"), (0xFFA5, "ACPTR"), (0xFFA8, "CIOUT"), (0xFFAB, "UNTLK"), (0xFFAE, "UNLSN"),
    (0xFFB1, "LISTEN"), (0xFFB4, "TALK"), (0xFFB7, "READST"), (0xFFBA, "SETLFS"), (0xFFBD, "SETNAM"), (0xFFC0, "OPEN"),
    (0xFFC3, "CLOSE"), (0xFFC6, "CHKIN"), (0xFFC9, "CHKOUT"), (0xFFCC, "CLRCHN"), (0xFFCF, "CHRIN"), (0xFFD5, "LOAD"),
    (0xFFD8, "SAVE"), (0xFFDB, "SETTIM"), (0xFFDE, "RDTIM"), (0xFFE1, "STOP"), (0xFFE7, "CLALL"), (0xFFEA, "UDTIM"),
    (0xFFED, "SCRORG"), (0xFFF3, "IOBASE"),
];
