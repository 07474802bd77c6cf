// The result and its spare take turns, so that the last step writes the result.
global {{type}}* const clw_to{{next}} = clw_left & 1 ? clw_m{{next}} : clw_spare{{next}};
global const {{type}}* const clw_from{{carried}} =
    clw_is_first ? clw_m{{carried}} : clw_left & 1 ? clw_spare{{next}} : clw_m{{next}};
