// Libraries under test that ship no types.
declare module "neataptic";
