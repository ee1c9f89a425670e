//! The customary names of the BASIC ROM's routines, in addition to those of the reference table.

/// Sorted by address.
#[rustfmt::skip]
pub const ROM_ROUTINES: &[(u16, &str)] = &[
    (0x0008, "ERROR_1"), (0x0018, "GET_CHAR"), (0x0020, "NEXT_CHAR"), (0x0028, "FP_CALC"), (0x0030, "BC_SPACES"),
    (0x0053, "ERROR_2"), (0x0066, "RESET"), (0x0074, "CH_ADD_1"), (0x007D, "SKIP_OVER"), (0x02BF, "KEYBOARD"),
    (0x031E, "K_TEST"), (0x0333, "K_DECODE"), (0x03F8, "BEEP"), (0x04C2, "SA_BYTES"), (0x053F, "SA_LD_RET"),
    (0x05E3, "LD_EDGE_2"), (0x05E7, "LD_EDGE_1"), (0x0605, "SAVE_ETC"), (0x0802, "LD_BLOCK"), (0x09F4, "PRINT_OUT"),
    (0x0ADC, "PO_STORE"), (0x0B03, "PO_FETCH"), (0x0B24, "PO_ANY"), (0x0B65, "PO_CHAR"), (0x0B7F, "PR_ALL"),
    (0x0BDB, "PO_ATTR"), (0x0C0A, "PO_MSG"), (0x0C55, "PO_SCR"), (0x0D4D, "TEMPS"), (0x0D6E, "CLS_LOWER"),
    (0x0DAF, "CL_ALL"), (0x0DD9, "CL_SET"), (0x0E00, "CL_SCROLL"), (0x0E44, "CL_LINE"), (0x0E88, "CL_ATTR"),
    (0x0E9B, "CL_ADDR"), (0x0EAC, "COPY"), (0x0F2C, "EDITOR"), (0x10A8, "KEY_INPUT"), (0x11B7, "NEW"),
    (0x11CB, "START_NEW"), (0x12A2, "MAIN_EXEC"), (0x12A9, "MAIN_1"), (0x15D4, "WAIT_KEY"), (0x15E6, "INPUT_AD"),
    (0x15EF, "OUT_CODE"), (0x15F2, "PRINT_A_2"), (0x1601, "CHAN_OPEN"), (0x1655, "MAKE_ROOM"), (0x1664, "POINTERS"),
    (0x16B0, "SET_MIN"), (0x16BF, "SET_WORK"), (0x16C5, "SET_STK"), (0x16DC, "INDEXER"), (0x196E, "LINE_ADDR"),
    (0x198B, "EACH_STMT"), (0x19B8, "NEXT_ONE"), (0x19E5, "RECLAIM_1"), (0x19E8, "RECLAIM_2"), (0x1A1B, "OUT_NUM_1"),
    (0x1A28, "OUT_NUM_2"), (0x1B17, "LINE_SCAN"), (0x1B28, "STMT_LOOP"), (0x1B76, "STMT_RET"), (0x1B8A, "LINE_RUN"),
    (0x1B9E, "LINE_NEW"), (0x1BB3, "LINE_END"), (0x1BF4, "STMT_NEXT"), (0x1C82, "EXPT_1NUM"), (0x1C8C, "EXPT_EXP"),
    (0x1CEE, "STOP"), (0x1CF0, "IF"), (0x1D03, "FOR"), (0x1DAB, "NEXT"), (0x1DED, "READ"), (0x1E42, "RESTORE"),
    (0x1E4F, "RANDOMIZE"), (0x1E67, "GO_TO"), (0x1E7A, "OUT"), (0x1E80, "POKE"), (0x1E94, "FIND_INT1"),
    (0x1E99, "FIND_INT2"), (0x1EA1, "RUN"), (0x1EAC, "CLEAR"), (0x1EED, "GO_SUB"), (0x1F05, "TEST_ROOM"),
    (0x1F1A, "FREE_MEM"), (0x1F23, "RETURN"), (0x1F3A, "PAUSE"), (0x1F3D, "PAUSE_1"), (0x1F54, "BREAK_KEY"),
    (0x1FCD, "PRINT"), (0x203C, "PR_STRING"), (0x2089, "INPUT"), (0x2294, "BORDER"), (0x22AA, "PIXEL_ADD"),
    (0x22CB, "POINT_SUB"), (0x22DC, "PLOT"), (0x22E5, "PLOT_SUB"), (0x2307, "STK_TO_BC"), (0x2314, "STK_TO_A"),
    (0x2320, "CIRCLE"), (0x2382, "DRAW"), (0x24B7, "DRAW_LINE"), (0x2530, "SYNTAX_Z"), (0x28B2, "LOOK_VARS"),
    (0x2996, "STK_VAR"), (0x2AB6, "STK_STORE"), (0x2AFF, "LET"), (0x2BF1, "STK_FETCH"), (0x2C02, "DIM"),
    (0x2C88, "ALPHANUM"), (0x2C8D, "ALPHA"), (0x2D1B, "NUMERIC"), (0x2D28, "STACK_A"), (0x2D2B, "STACK_BC"),
    (0x2D7F, "INT_FETCH"), (0x2D8E, "INT_STORE"), (0x2DA2, "FP_TO_BC"), (0x2DD5, "FP_TO_A"), (0x2DE3, "PRINT_FP"),
    (0x30A9, "HL_HL_DE"), (0x33B4, "STACK_NUM"), (0x34B3, "USR_NO"), (0x34E9, "TEST_ZERO"), (0x35BF, "STK_PNTRS"),
];

/// The same routines in the home ROM of the Timex Sinclair 2068, sorted by address.
#[rustfmt::skip]
pub const ROM_ROUTINES_2068: &[(u16, &str)] = &[
    (0x0000, "START"), (0x0008, "ERROR_1"), (0x0010, "PRINT_A"), (0x0018, "GET_CHAR"), (0x0020, "NEXT_CHAR"),
    (0x0028, "FP_CALC"), (0x0030, "BC_SPACES"), (0x0038, "MASK_INT"), (0x0053, "ERROR_2"), (0x0066, "RESET"),
    (0x0074, "CH_ADD_1"), (0x02B0, "KEY_SCAN"), (0x02E1, "KEYBOARD"), (0x035C, "K_TEST"), (0x0371, "K_DECODE"),
    (0x03F3, "BEEPER"), (0x0436, "BEEP"), (0x05F3, "PO_STORE"), (0x061A, "PO_FETCH"), (0x0659, "PO_ANY"),
    (0x069A, "PO_CHAR"), (0x06B4, "PR_ALL"), (0x0710, "PO_ATTR"), (0x0790, "PO_SCR"), (0x0888, "TEMPS"),
    (0x08A6, "CLS"), (0x08A9, "CLS_LOWER"), (0x08EA, "CL_ALL"), (0x0914, "CL_SET"), (0x093B, "CL_SCROLL"),
    (0x097F, "CL_LINE"), (0x09C3, "CL_ATTR"), (0x09D6, "CL_ADDR"), (0x0A02, "COPY"), (0x0A82, "EDITOR"),
    (0x0C0E, "KEY_INPUT"), (0x0D1D, "NEW"), (0x0D31, "START_NEW"), (0x0E28, "MAIN_EXEC"), (0x0E2F, "MAIN_1"),
    (0x11CF, "WAIT_KEY"), (0x11E1, "INPUT_AD"), (0x12BB, "MAKE_ROOM"), (0x133F, "SET_MIN"), (0x134E, "SET_WORK"),
    (0x1354, "SET_STK"), (0x136B, "INDEXER"), (0x16D6, "LINE_ADDR"), (0x16F3, "EACH_STMT"), (0x1720, "NEXT_ONE"),
    (0x174D, "RECLAIM_1"), (0x1750, "RECLAIM_2"), (0x1788, "OUT_NUM_1"), (0x1795, "OUT_NUM_2"), (0x1A44, "STMT_LOOP"),
    (0x1AD8, "LINE_RUN"), (0x1AEC, "LINE_NEW"), (0x1B09, "LINE_END"), (0x1BE5, "EXPT_1NUM"), (0x1BEF, "EXPT_EXP"),
    (0x1C59, "STOP"), (0x1C5B, "IF"), (0x1C78, "FOR"), (0x1D55, "NEXT"), (0x1ED4, "RANDOMIZE"),
    (0x1EF1, "GO_TO"), (0x1F04, "OUT"), (0x1F0A, "POKE"), (0x1F1E, "FIND_INT1"), (0x1F23, "FIND_INT2"),
    (0x1F2B, "RUN"), (0x1F36, "CLEAR"), (0x1F99, "GO_SUB"), (0x1FBB, "TEST_ROOM"), (0x1FD4, "RETURN"),
    (0x1FEF, "PAUSE"), (0x1FF2, "PAUSE_1"), (0x21DB, "PR_STRING"), (0x2233, "INPUT"), (0x243E, "BORDER"),
    (0x2603, "PIXEL_ADD"), (0x2624, "POINT_SUB"), (0x2635, "PLOT"), (0x263E, "PLOT_SUB"), (0x2660, "STK_TO_BC"),
    (0x266D, "STK_TO_A"), (0x2679, "CIRCLE"), (0x26DB, "DRAW"), (0x2810, "DRAW_LINE"), (0x2854, "SCANNING"),
    (0x2889, "SYNTAX_Z"), (0x2C70, "LOOK_VARS"), (0x2D54, "STK_VAR"), (0x2E74, "STK_STORE"), (0x2EBD, "LET"),
    (0x2FAF, "STK_FETCH"), (0x2FC0, "DIM"), (0x3046, "ALPHANUM"), (0x304B, "ALPHA"), (0x30D9, "NUMERIC"),
    (0x30E6, "STACK_A"), (0x30E9, "STACK_BC"), (0x313D, "INT_FETCH"), (0x314C, "INT_STORE"), (0x3160, "FP_TO_BC"),
    (0x3193, "FP_TO_A"), (0x31A1, "PRINT_FP"), (0x3468, "HL_HL_DE"), (0x3773, "STACK_NUM"), (0x3904, "TEST_ZERO"),
    (0x39DA, "STK_PNTRS"),
];
